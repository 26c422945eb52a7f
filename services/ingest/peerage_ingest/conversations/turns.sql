-- name: lock_peer
-- Two-key advisory locks never collide with the one-key locks that memory and erasure use.
SELECT pg_advisory_xact_lock(hashtext($workspace), hashtext($peer));

-- name: turns
-- A caller may have put anything in the metadata, so only a whole number counts.
SELECT id, public_id, position, created_at, array_position($texts::text[], content) AS text,
       CASE WHEN peer_id = $peer THEN substring(metadata->>'peerage_turn' FROM '^[0-9]{1,15}$')::bigint END AS turn,
       substring(metadata->>'peerage_reply_to' FROM '^[0-9]{1,15}$')::bigint AS reply_to,
       metadata->>'peerage_thread' AS thread, metadata ? 'peerage_branch' AS branched, metadata ? 'peerage_shared' AS shared,
       tool->'calls'->0->>'id' AS call_id, tool->'result'->>'call_id' AS result_id
FROM live_turns
WHERE session_id = $session AND position > (SELECT last_position - $recent FROM sessions WHERE id = $session)
  AND metadata->>'peerage_thread' IS NOT NULL
ORDER BY position;

-- name: turn
SELECT session_name, metadata->>'peerage_thread' AS thread,
       substring(metadata->>'peerage_turn' FROM '^[0-9]{1,15}$')::bigint AS turn
FROM live_messages WHERE public_id = $message AND peer_id = $peer;

-- name: mark_shared
UPDATE messages SET metadata = metadata || '{"peerage_shared": true}' WHERE id = $message;

-- name: likely_sessions
SELECT s.id, s.name
FROM (
    SELECT session_id, max(id) AS newest, count(*) FILTER (WHERE content = ANY($texts::text[])) AS same
    FROM (
        SELECT id, session_id, content FROM messages
        WHERE peer_id = $peer AND erasure_id IS NULL AND NOT from_document ORDER BY id DESC LIMIT $recent
    ) recent
    GROUP BY session_id
) found
JOIN sessions s ON s.id = found.session_id AND s.erasure_id IS NULL AND starts_with(s.name, $prefix)
WHERE found.same > 0
ORDER BY found.same DESC, found.newest DESC LIMIT $limit;

-- name: last_sessions
SELECT s.id FROM memberships m JOIN sessions s ON s.id = m.session_id AND starts_with(s.name, $prefix)
WHERE m.peer_id = $peer ORDER BY m.session_id DESC LIMIT $limit;
