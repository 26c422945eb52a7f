-- name: finish
-- Work that is requested again within a second of its last rest is under steady load, so its rest grows.
UPDATE work SET
    (rest, rested_at, due_at) = (
        SELECT next.rest, CASE WHEN $more THEN now() ELSE now() + next.rest END, CASE
            WHEN $more THEN now()
            WHEN revision = $revision OR waiting = 'model' THEN NULL
            WHEN due_at = 'infinity' THEN now()
            ELSE greatest(due_at, now() + next.rest) END
        FROM (SELECT CASE
            WHEN $more THEN rest
            WHEN opened_at < rested_at + interval '1 second' THEN least(2 * rest + interval '50 ms', $longest_rest)
            ELSE interval '0' END AS rest) next
    ),
    lease = NULL, lease_until = NULL, published_at = NULL, attempts = 0, last_error = NULL,
    stale_runs = 0, search = NULL,
    halvings = CASE WHEN $more THEN greatest(halvings - (completed % $runs_to_double = 0)::int, 0) ELSE 0 END,
    completed = completed + 1,
    opened_at = CASE WHEN $more THEN opened_at WHEN revision <> $revision THEN $claimed_at::timestamptz END,
    done_revision = CASE WHEN $more THEN done_revision ELSE $revision END,
    waiting = CASE WHEN $more THEN NULL ELSE waiting END,
    traces = CASE WHEN $more THEN traces ELSE ARRAY(SELECT t FROM unnest(traces) t WHERE t <> ALL($traces)) END
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: put_back
-- A request that arrived during the run keeps its time, since it may bring what the step was waiting for.
UPDATE work SET lease = NULL, lease_until = NULL, published_at = NULL, due_at = least(due_at, now() + $pause), search = NULL
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: fail
UPDATE work SET lease = NULL, lease_until = NULL, published_at = NULL, waiting = NULL, due_at = now() + $pause,
                attempts = $attempts, last_error = coalesce($cause, last_error), search = $bisection, halvings = $halvings
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: retry_without_item
UPDATE work SET lease = NULL, lease_until = NULL, published_at = NULL, due_at = now(),
                attempts = 0, last_error = NULL, search = NULL
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: stale
-- The pause is also stored as a rest, so that new requests do not cut it short.
UPDATE work SET lease = NULL, lease_until = NULL, published_at = NULL, search = NULL,
                due_at = now() + $pause, rested_at = now() + $pause,
                stale_runs = stale_runs + 1, last_error = coalesce($cause, last_error)
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: park
-- A request that arrived during the run is not put off to the scheduled date.
UPDATE work SET lease = NULL, lease_until = NULL, published_at = NULL, opened_at = NULL, stale_runs = 0,
                attempts = CASE WHEN $keep THEN attempts ELSE 0 END,
                last_error = CASE WHEN $keep THEN last_error END, search = CASE WHEN $keep THEN search END,
                waiting = CASE WHEN $waiting = 'schedule' AND revision <> $revision THEN NULL ELSE $waiting END,
                due_at = CASE WHEN $waiting = 'schedule' AND revision <> $revision THEN now() ELSE now() + $delay END
WHERE kind = $kind AND subject = $subject AND lease = $lease;
