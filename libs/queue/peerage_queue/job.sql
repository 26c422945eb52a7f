-- name: claim
-- A row counts against its workspace's share for as long as it is marked as published. Version 0.1.0 does not set
-- signed_lease, which is how the database refuses its leases after the upgrade.
UPDATE work w SET (lease, signed_lease) = (SELECT id, id FROM gen_random_uuid() AS id),
                  lease_until = now() + $period, due_at = 'infinity',
                  waiting = NULL, opened_at = coalesce(opened_at, now()),
                  published_at = CASE WHEN $counts THEN published_at END
FROM (
    SELECT lease IS NOT NULL AS abandoned FROM work
    WHERE kind = $kind AND subject = $subject
      AND CASE WHEN lease IS NULL THEN due_at <= now() ELSE lease_until <= now() END
    FOR NO KEY UPDATE
) was
WHERE kind = $kind AND subject = $subject
RETURNING workspace_id AS workspace, cursor, revision, attempts, stale_runs, halvings, lease, traces,
          opened_at, now() AS claimed_at, was.abandoned, CASE WHEN attempts > 0 THEN search END AS search,
          EXISTS (SELECT FROM set_aside WHERE workspace_id = w.workspace_id) AS has_set_aside;

-- name: renew
UPDATE work SET lease_until = now() + $period
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: traces
SELECT traces FROM work WHERE kind = $kind AND subject = $subject;

-- name: advance
UPDATE work SET cursor = $cursor
WHERE kind = $kind AND subject = $subject AND lease = $lease RETURNING true;
