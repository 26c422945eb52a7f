-- name: emit
INSERT INTO events (workspace_id, body) SELECT $workspace, unnest($bodies::bytea[]);
