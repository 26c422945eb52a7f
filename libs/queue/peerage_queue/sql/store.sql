-- A row is open while due_at is set. A claim moves due_at to infinity, so that a request that
-- arrives during the run shows as an earlier time.

-- name: request
SELECT request_work($kinds, $subject, $workspace, $session, $peer, $delay, $postpone, $waiting, $traces);

-- name: session_request
request_work($kinds, $session, $workspace, $session, NULL, '0', false, NULL, $traces)

-- name: take_due
-- Work whose worker has died is due from the end of its lease.
WITH open AS (
    SELECT kind, subject, workspace_id, least(due_at, lease_until) AS due_at,
           coalesce(published_at > now() - $overdue::interval, false) AS queued
    FROM work
    WHERE due_at IS NOT NULL AND CASE WHEN lease IS NULL THEN due_at <= now()
                                      ELSE lease_until <= now() OR published_at > now() - $overdue::interval END
), ranked AS (
    SELECT *, row_number() OVER (PARTITION BY workspace_id, kind ORDER BY queued DESC, due_at) AS place
    FROM open
), chosen AS (
    SELECT w.kind, w.subject, ranked.place FROM ranked JOIN work w USING (kind, subject)
    WHERE NOT ranked.queued AND ranked.place <= $share
    FOR UPDATE OF w SKIP LOCKED
), marked AS (
    UPDATE work w SET published_at = now() FROM chosen
    WHERE (w.kind, w.subject) = (chosen.kind, chosen.subject)
    RETURNING w.kind, w.subject, w.traces[1] AS trace, chosen.place
)
SELECT * FROM marked ORDER BY place;

-- name: claim
-- A first reading counts against its workspace's share while it runs too, so that one workspace
-- cannot take every worker, and another's new message starts at once.
-- After the upgrade, a lease that is not signed is refused as one of 0.1.0.
UPDATE work SET (lease, signed_lease) = (SELECT id, id FROM gen_random_uuid() AS id),
                lease_until = now() + $period, due_at = 'infinity',
                waiting = NULL, opened_at = coalesce(opened_at, now()),
                published_at = CASE WHEN kind = 'verbatim' THEN published_at END
WHERE kind = $kind AND subject = $subject
  AND CASE WHEN lease IS NULL THEN due_at <= now() ELSE lease_until <= now() END
RETURNING workspace_id, cursor, revision, attempts, lease, traces, opened_at, now();

-- name: renew
UPDATE work SET lease_until = now() + $period
WHERE kind = $kind AND subject = $subject AND lease = $lease RETURNING true;

-- name: traces
SELECT traces FROM work WHERE kind = $kind AND subject = $subject;

-- name: advance
UPDATE work SET cursor = $cursor
WHERE kind = $kind AND subject = $subject AND lease = $lease RETURNING true;

-- name: finish
-- A run that was asked for within a second of the last one's rest is part of a stream.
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
    completed = completed + 1,
    opened_at = CASE WHEN $more THEN opened_at WHEN revision <> $revision THEN $claimed_at::timestamptz END,
    done_revision = CASE WHEN $more THEN done_revision ELSE $revision END,
    waiting = CASE WHEN $more THEN NULL ELSE waiting END,
    traces = CASE WHEN $more THEN traces ELSE ARRAY(SELECT t FROM unnest(traces) t WHERE t <> ALL($traces)) END
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: fail
UPDATE work SET lease = NULL, lease_until = NULL, published_at = NULL, waiting = NULL,
                attempts = attempts + 1, last_error = $cause, due_at = now() + $backoff
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: set_aside
-- A request that arrived during the run is not put off to the scheduled date.
UPDATE work SET lease = NULL, lease_until = NULL, published_at = NULL, attempts = 0,
                last_error = NULL, opened_at = CASE WHEN $waiting::text IS NULL THEN opened_at END,
                waiting = CASE WHEN $waiting = 'schedule' AND revision <> $revision THEN NULL ELSE $waiting END,
                due_at = CASE WHEN $waiting = 'schedule' AND revision <> $revision THEN now() ELSE now() + $delay END
WHERE kind = $kind AND subject = $subject AND lease = $lease;

-- name: resume
UPDATE work SET waiting = NULL, due_at = now(), opened_at = now() WHERE waiting = $waiting;

-- name: rewind
UPDATE work SET cursor = least(cursor, $cursor), revision = revision + 1, due_at = now(), opened_at = now(),
                waiting = NULL, lease = NULL, lease_until = NULL, published_at = NULL,
                attempts = 0, last_error = NULL
WHERE kind = $kind AND ($subjects::bigint[] IS NULL OR subject = ANY($subjects));

-- name: cursor
SELECT cursor FROM work WHERE kind = $kind AND subject = $subject;

-- name: drop
DELETE FROM work
WHERE workspace_id = (SELECT workspace_id FROM erasures WHERE id = $erasure)
  AND CASE WHEN kind LIKE 'purge%' THEN subject = $erasure
           WHEN $target_kind = 'session' THEN session_id = $target
           WHEN $target_kind = 'peer' THEN peer_id = $target
           ELSE $target_kind = 'workspace' END;

-- name: drop_peer
DELETE FROM work WHERE workspace_id = $workspace AND peer_id = $peer;

-- name: skip_to
-- A worker that is running on the old cursor is left to go on from there.
INSERT INTO work AS w (kind, subject, workspace_id, session_id, cursor, done_revision)
SELECT $kind, id, workspace_id, id, least($position, last_position), 1 FROM sessions WHERE id = $session
ON CONFLICT (kind, subject) DO UPDATE SET cursor = excluded.cursor WHERE w.cursor < excluded.cursor AND w.lease IS NULL
RETURNING true;

-- name: resume_budgeted
UPDATE work SET waiting = NULL, due_at = now() WHERE workspace_id = $workspace AND waiting = 'budget';
