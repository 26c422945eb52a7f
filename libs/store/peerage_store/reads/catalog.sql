-- name: locate
SELECT w.id, w.name, w.configuration, w.erasure_epoch, w.hash_key,
       EXISTS (SELECT FROM erasures WHERE workspace_id = w.id AND completed_at IS NULL) AS erasing,
       ARRAY(SELECT (s.name, s.id, s.configuration::text) FROM sessions s
             WHERE s.workspace_id = w.id AND s.name = ANY($sessions) AND s.erasure_id IS NULL) AS sessions,
       ARRAY(SELECT (p.name, coalesce(p.merged_into, p.id)) FROM peers p
             WHERE p.workspace_id = w.id AND p.name = ANY($peers) AND p.erasure_id IS NULL) AS peers
FROM workspaces w
WHERE w.name = $workspace AND w.erasure_id IS NULL;

-- name: workspace_by_key
SELECT w.id, w.name, w.configuration, w.erasure_epoch, w.hash_key,
       EXISTS (SELECT FROM erasures WHERE workspace_id = w.id AND completed_at IS NULL) AS erasing
FROM workspaces w
WHERE w.id = $workspace AND w.erasure_id IS NULL;

-- name: scope_sessions
SELECT name, ARRAY(SELECT session_id FROM scope_sessions WHERE scope_id = scopes.id) AS sessions
FROM scopes
WHERE workspace_id = $workspace AND name = ANY($scopes);
