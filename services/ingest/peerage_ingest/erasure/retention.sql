-- name: periods
SELECT id, (configuration->>'retention_days')::integer AS days FROM workspaces
WHERE configuration ? 'retention_days' AND (configuration->>'retention_days')::integer > 0 AND erasure_id IS NULL;

-- name: overdue
-- The bound keeps the date within what Postgres can hold.
SELECT m.id FROM sessions s,
LATERAL (
    SELECT id FROM live_messages
    WHERE session_id = s.id AND created_at < now() - make_interval(days => least($days, 1000000)) LIMIT $limit
) m
WHERE s.workspace_id = $workspace LIMIT $limit;

-- name: drop_expired_requests
DELETE FROM requests WHERE created_at < now() - interval '24 hours';
