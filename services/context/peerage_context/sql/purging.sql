-- name: take_dropped
DELETE FROM dropped_conclusions
WHERE conclusion_id IN (SELECT conclusion_id FROM dropped_conclusions WHERE workspace_id = $workspace LIMIT $limit)
RETURNING conclusion_id;

-- name: marked_messages
SELECT id FROM messages WHERE erasure_id = $erasure;
