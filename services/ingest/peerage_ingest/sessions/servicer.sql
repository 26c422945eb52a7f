-- name: get
SELECT * FROM sessions WHERE id = $session;

-- name: listing
SELECT s.* FROM sessions s WHERE s.workspace_id = $workspace AND s.erasure_id IS NULL AND /*where*/;

-- name: joined_by
s.id IN (SELECT session_id FROM memberships WHERE peer_id = $peer)

-- name: names
concat_ws(' ', s.name, s.metadata->>'title')

-- name: with_last_message
SELECT s.*, latest.created_at AS last_message_at
FROM (/*listing*/) s LEFT JOIN LATERAL (
    SELECT created_at FROM live_messages
    WHERE session_id = s.id AND ($witness::bigint IS NULL OR $witness = ANY(witnesses))
    ORDER BY created_at DESC LIMIT 1
) latest ON true;

-- name: latest_first
last_message_at DESC NULLS LAST, id DESC

-- name: activity
SELECT spoken.*, (
    SELECT left(content, 200) FROM live_turns
    WHERE session_id = asked.id AND tool IS NULL AND ($witness::bigint IS NULL OR peer_id = $witness)
    ORDER BY position LIMIT 1
) AS opening
FROM unnest($sessions::bigint[]) WITH ORDINALITY AS asked (id, number),
LATERAL (
    SELECT sum(messages)::bigint AS message_count, (array_agg(peer_name ORDER BY first))[1:5] AS speaker_ids
    FROM (
        SELECT peer_name, count(*) AS messages, min(position) AS first FROM live_messages
        WHERE session_id = asked.id AND ($witness::bigint IS NULL OR $witness = ANY(witnesses))
        GROUP BY peer_name
    ) speakers
) spoken
ORDER BY asked.number;

-- name: join_scopes
WITH named AS (
    INSERT INTO scopes (workspace_id, name) SELECT $workspace, unnest($scopes::text[])
    ON CONFLICT (workspace_id, name) DO UPDATE SET metadata = scopes.metadata
    RETURNING id
)
INSERT INTO scope_sessions (scope_id, session_id) SELECT id, $session FROM named ON CONFLICT DO NOTHING;
