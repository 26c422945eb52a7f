-- name: update
UPDATE peers SET metadata = coalesce($metadata, metadata), configuration = coalesce(
    (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(configuration) WHERE key = ANY($kept::text[]))
    || $configuration::jsonb,
    configuration
)
WHERE id = $peer;

-- name: set_profile
INSERT INTO peer_profiles AS stored (peer_id, role, display_name)
VALUES ($peer, coalesce($role, ''), coalesce($display_name, ''))
ON CONFLICT (peer_id) DO UPDATE
SET role = CASE WHEN $keep AND stored.role <> '' THEN stored.role ELSE coalesce($role, stored.role) END,
    display_name = CASE WHEN $keep AND stored.display_name <> '' THEN stored.display_name
                        ELSE coalesce($display_name, stored.display_name) END;

-- name: bump_workspace_revision
UPDATE workspaces SET revision = revision + 1 WHERE id = $workspace;

-- name: listing
SELECT p.* FROM profiled_peers p WHERE p.workspace_id = $workspace AND p.erasure_id IS NULL AND p.merged_into IS NULL AND /*where*/;

-- name: names
concat_ws(' ', p.name, array_to_string(p.aliases, ' '), p.display_name, p.metadata->>'name')

-- name: with_last_message
SELECT p.*, latest.created_at AS last_message_at
FROM (/*listing*/) p LEFT JOIN LATERAL (
    SELECT created_at FROM live_messages WHERE peer_id = p.id ORDER BY created_at DESC LIMIT 1
) latest ON true;

-- name: latest_first
last_message_at DESC NULLS LAST, id DESC

-- name: counts
SELECT (SELECT count(*) FROM live_messages WHERE peer_id = asked.id) AS message_count,
       (SELECT count(DISTINCT s.id) FROM memberships m JOIN sessions s ON s.id = m.session_id AND s.erasure_id IS NULL
        WHERE m.peer_id = asked.id) AS session_count
FROM unnest($peers::bigint[]) WITH ORDINALITY AS asked (id, number) ORDER BY asked.number;
