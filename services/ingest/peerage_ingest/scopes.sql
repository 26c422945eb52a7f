-- name: upsert
INSERT INTO scopes (workspace_id, name, metadata) VALUES ($workspace, $name, coalesce($metadata::jsonb, '{}'))
ON CONFLICT (workspace_id, name) DO UPDATE SET metadata = coalesce($metadata, scopes.metadata)
RETURNING *, xmax = 0 AS created;

-- name: get
SELECT * FROM scopes WHERE workspace_id = $workspace AND name = $name;

-- name: listing
SELECT * FROM scopes WHERE workspace_id = $workspace;

-- name: delete
DELETE FROM scopes WHERE id = $scope;

-- name: change
WITH removed AS (DELETE FROM scope_sessions WHERE scope_id = $scope AND session_id = ANY($remove))
INSERT INTO scope_sessions (scope_id, session_id) SELECT $scope, unnest($add::bigint[]) ON CONFLICT DO NOTHING;

-- name: sessions
SELECT s.*, ss.id AS place, ss.added_at
FROM scope_sessions ss JOIN sessions s ON s.id = ss.session_id AND s.erasure_id IS NULL
WHERE ss.scope_id = $scope;
