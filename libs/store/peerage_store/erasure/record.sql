-- name: open
SELECT id, public_id, workspace_id, target_kind, target_id,
       ARRAY(SELECT p.id FROM peers p WHERE target_kind = 'peer' AND p.merged_into = target_id) AS aliases
FROM erasures WHERE id = $erasure AND completed_at IS NULL;
