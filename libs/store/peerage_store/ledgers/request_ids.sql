-- name: earlier
SELECT digest, results FROM requests WHERE workspace_id = $workspace AND request_id = $id;

-- name: record
INSERT INTO requests (workspace_id, request_id, digest, results) VALUES ($workspace, $id, $digest, $results);
