-- name: ungrounded
SELECT count FROM ungrounded_counts WHERE workspace_id = $workspace;
