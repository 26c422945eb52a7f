-- name: emit
INSERT INTO events (workspace_id, body) SELECT $workspace, unnest($bodies::bytea[]);

-- name: take
DELETE FROM events
WHERE id IN (SELECT id FROM events ORDER BY id LIMIT $limit FOR UPDATE SKIP LOCKED)
RETURNING id, workspace_id, body;
