-- name: has_sessions
SELECT EXISTS (SELECT FROM sessions WHERE workspace_id = $workspace AND erasure_id IS NULL);
