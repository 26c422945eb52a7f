-- name: take_dropped
DELETE FROM dropped_conclusions
WHERE conclusion_id IN (SELECT conclusion_id FROM dropped_conclusions WHERE workspace_id = $workspace LIMIT $limit)
RETURNING conclusion_id;

-- name: marked_messages
SELECT id FROM messages WHERE erasure_id = $erasure;

-- name: sweep_dropped
WITH marked AS (
    UPDATE dropped_conclusions SET swept = true WHERE conclusion_id = ANY(ARRAY(
        SELECT conclusion_id FROM dropped_conclusions WHERE NOT swept LIMIT $limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING workspace_id, conclusion_id
)
SELECT workspace_id, array_agg(conclusion_id) AS keys FROM marked GROUP BY 1;
