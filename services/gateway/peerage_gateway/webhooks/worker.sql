-- name: next_open
SELECT d.id, d.public_id, d.event, d.attempts, h.url, h.secret,
       greatest(d.next_attempt_at - now(), '0') AS wait
FROM live_deliveries d JOIN webhooks h ON h.id = d.webhook_id
WHERE d.webhook_id = $webhook AND d.next_attempt_at IS NOT NULL
ORDER BY d.next_attempt_at, d.id LIMIT 1;

-- name: delivered
UPDATE deliveries SET attempts = attempts + 1, last_error = NULL, next_attempt_at = NULL, delivered_at = now()
WHERE id = $delivery;

-- name: failed
UPDATE deliveries SET attempts = attempts + 1, last_error = $cause,
    next_attempt_at = CASE WHEN now() - created_at < $give_up_after THEN now() + $backoff END
WHERE id = $delivery AND delivered_at IS NULL;

-- name: drop_old
DELETE FROM deliveries WHERE created_at < now() - $age::interval;
