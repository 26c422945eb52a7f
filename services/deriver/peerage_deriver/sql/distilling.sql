-- name: count_ungrounded
INSERT INTO ungrounded_counts AS counts (workspace_id, count) VALUES ($workspace, $count)
ON CONFLICT (workspace_id) DO UPDATE SET count = counts.count + excluded.count;
