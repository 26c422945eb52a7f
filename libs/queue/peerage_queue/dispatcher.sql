-- name: turn_at
-- When work that waits only for its turn is due. This is a key of the index work_by_turn.
CASE WHEN lease IS NULL AND (waiting IS NULL OR kind = 'deliver_webhook') THEN due_at END

-- name: wake_at
-- When parked work wakes. This is the key of the index work_by_waking.
CASE WHEN lease IS NULL AND waiting IS NOT NULL AND kind <> 'deliver_webhook' THEN due_at END

-- name: take_due
-- Skips through the index from one workspace to the next and reads only the first rows of each, so a
-- pass costs the same however much is due. Parked work joins that index when its time has come, and
-- work whose worker has died is due from the end of its lease.
-- `+ 0` and the two expressions above must be written as in migration 0029, which says why they are there.
-- A row with no subject tells where the next pass over that kind goes on.
WITH RECURSIVE turns (kind, workspace_id, number) AS (
    SELECT *, 0 FROM unnest($kinds::text[], $after::bigint[])
    UNION ALL
    SELECT t.kind, next.workspace_id, t.number + 1 FROM turns t, LATERAL (
        SELECT workspace_id FROM work WHERE kind = t.kind AND workspace_id + 0 > t.workspace_id AND /*turn_at*/ IS NOT NULL
        ORDER BY workspace_id + 0 LIMIT 1
    ) next
    WHERE t.number < $workspaces
), leased AS MATERIALIZED (
    SELECT kind, subject, workspace_id, lease_until, published_at FROM work WHERE lease IS NOT NULL
), due AS (
    SELECT t.kind, first.subject, first.published_at,
           row_number() OVER (PARTITION BY t.kind, t.workspace_id ORDER BY first.due_at, first.subject) + (
               SELECT count(*) FROM leased l WHERE (l.kind, l.workspace_id) = (t.kind, t.workspace_id)
                 AND l.published_at IS NOT NULL AND l.lease_until > now()
           ) AS place
    FROM turns t, LATERAL (
        SELECT subject, due_at, published_at FROM work
        WHERE kind = t.kind AND workspace_id + 0 = t.workspace_id AND /*turn_at*/ <= now()
        ORDER BY /*turn_at*/, subject LIMIT $share
    ) first
    WHERE t.number > 0
    UNION ALL
    SELECT kind, subject, published_at, 1 FROM leased WHERE lease_until <= now()
), marked AS (
    UPDATE work w SET published_at = now()
    FROM due, LATERAL (
        SELECT ctid AS address FROM work WHERE kind = due.kind AND subject = due.subject FOR NO KEY UPDATE SKIP LOCKED
    ) free
    WHERE due.place <= $share AND (due.published_at > now() - $overdue::interval) IS NOT TRUE
      AND w.ctid = free.address
    RETURNING w.kind, w.subject, w.workspace_id, w.traces[1] AS trace, due.place
), woken AS (
    UPDATE work SET waiting = NULL WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM work WHERE /*wake_at*/ <= now() ORDER BY /*wake_at*/ LIMIT $wakes FOR NO KEY UPDATE SKIP LOCKED
    ))
)
SELECT * FROM marked
UNION ALL
SELECT kind, NULL, workspace_id, NULL, NULL FROM turns WHERE number = $workspaces
ORDER BY place;
