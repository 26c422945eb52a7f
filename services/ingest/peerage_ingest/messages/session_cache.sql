-- name: lock
SELECT s.id FROM workspaces w JOIN sessions s ON s.workspace_id = w.id
WHERE w.name = $workspace AND w.erasure_id IS NULL AND s.name = $session AND s.erasure_id IS NULL
FOR NO KEY UPDATE OF s;

-- name: load
SELECT w.id, w.name, w.configuration, w.erasure_epoch, w.hash_key, w.revision, false AS erasing,
       s.revision AS session_revision, s.configuration AS session_configuration,
       ARRAY(
           SELECT (p.name, p.aliases, p.id, coalesce(m.observe_me, (p.configuration->>'observe_me')::boolean, true),
                   coalesce(m.observe_others, false))
           FROM memberships m JOIN peers p ON p.id = m.peer_id AND p.erasure_id IS NULL
           WHERE m.session_id = s.id AND m.left_at IS NULL ORDER BY p.id
       ) AS members
FROM sessions s JOIN workspaces w ON w.id = s.workspace_id
WHERE s.id = $session;

-- name: fence
-- An append in flight holds its session's row. One that has yet to take it will find the
-- revision changed.
UPDATE sessions SET revision = revision + 1
WHERE id = ANY(ARRAY(SELECT id FROM sessions WHERE id = ANY($sessions) ORDER BY id FOR NO KEY UPDATE));
