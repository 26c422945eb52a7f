-- name: open
SELECT id, public_id, workspace_id, target_kind, target_id FROM erasures WHERE id = $erasure AND completed_at IS NULL;

-- name: tally
UPDATE erasures SET conclusion_count = conclusion_count + $conclusions, summary_count = summary_count + $summaries
WHERE id = $erasure;
