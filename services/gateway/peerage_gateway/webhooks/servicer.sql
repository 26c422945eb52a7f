-- name: listing
SELECT * FROM webhooks WHERE workspace_id = $workspace;

-- name: find
SELECT id FROM webhooks WHERE workspace_id = $workspace AND public_id = $id;

-- name: insert
INSERT INTO webhooks (public_id, workspace_id, url, types, secret)
VALUES ($id, $workspace, $url, $types, $secret) RETURNING *;

-- name: set_types
UPDATE webhooks SET types = $types WHERE id = $webhook RETURNING *;

-- name: delete
DELETE FROM webhooks WHERE id = $webhook;

-- name: deliveries
SELECT * FROM live_deliveries
WHERE workspace_id = $workspace AND ($webhook::bigint IS NULL OR webhook_id = $webhook)
  AND NOT ($only_undelivered AND delivered_at IS NOT NULL);

-- name: retry
WITH retried AS (
    UPDATE deliveries SET next_attempt_at = now()
    WHERE webhook_id = $webhook AND delivered_at IS NULL AND attempts > 0 RETURNING id
)
SELECT count(*) FROM retried;
