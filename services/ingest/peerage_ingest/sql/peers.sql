-- name: create_missing
INSERT INTO peers (workspace_id, name) SELECT $workspace, unnest($names::text[])
ON CONFLICT DO NOTHING RETURNING id;

-- name: keys
SELECT name, id FROM peers WHERE workspace_id = $workspace AND name = ANY($names) AND erasure_id IS NULL;

-- name: update
UPDATE peers SET metadata = coalesce($metadata, metadata), configuration = coalesce($configuration, configuration)
WHERE workspace_id = $workspace AND name = $name AND erasure_id IS NULL
RETURNING *;

-- name: revise_workspace
UPDATE workspaces SET revision = revision + 1 WHERE id = $workspace;

-- name: get
SELECT * FROM peers WHERE id = $peer;

-- name: listing
SELECT p.* FROM peers p WHERE p.workspace_id = $workspace AND p.erasure_id IS NULL AND /*where*/;
