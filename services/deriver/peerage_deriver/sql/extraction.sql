-- name: count_ungrounded
INSERT INTO ungrounded_counts AS counts (workspace_id, count) VALUES ($workspace, $count)
ON CONFLICT (workspace_id) DO UPDATE SET count = counts.count + excluded.count;

-- name: uncovered
SELECT DISTINCT b.conclusion_id
FROM supports s
JOIN derivations d ON d.id = s.derivation_id
JOIN beliefs b ON b.conclusion_id = d.conclusion_id
WHERE s.message_id = ANY($messages) AND b.verbatim AND b.merged_into IS NULL AND b.retracted_at IS NULL;
