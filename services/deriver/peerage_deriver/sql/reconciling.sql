-- name: next
SELECT id, conclusion_id FROM unreconciled WHERE observed_id = $observed ORDER BY id LIMIT $limit;

-- name: queued_later
SELECT conclusion_id FROM unreconciled WHERE conclusion_id = ANY($conclusions) AND id > $after;

-- name: done
DELETE FROM unreconciled WHERE id = ANY($ids);
