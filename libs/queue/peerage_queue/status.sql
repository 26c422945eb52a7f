-- name: in_workspace
w.workspace_id = $workspace

-- name: on_session
w.session_id = $session OR w.peer_id IN (SELECT peer_id FROM memberships WHERE session_id = $session)

-- name: on_peers
w.peer_id = ANY($peers) OR w.session_id IN (SELECT session_id FROM memberships WHERE peer_id = ANY($peers))

-- name: counts
-- The total comes first.
SELECT s.name,
       count(*) FILTER (WHERE w.due_at IS NOT NULL AND w.lease IS NULL AND w.waiting IS NULL OR /*can_wake*/) AS pending,
       count(w.lease) FILTER (WHERE w.kind <> 'deliver_webhook') AS in_progress,
       coalesce(sum(w.completed), 0)::bigint AS completed,
       count(*) FILTER (WHERE w.last_error IS NOT NULL) AS failing,
       count(*) FILTER (WHERE w.waiting = 'model' AND NOT (/*can_wake*/)) AS waiting_for_model,
       count(*) FILTER (WHERE w.waiting = 'budget') AS waiting_for_budget,
       count(*) FILTER (WHERE w.waiting = 'schedule') AS scheduled
FROM work w LEFT JOIN sessions s ON s.id = w.session_id AND s.erasure_id IS NULL
WHERE /*scope*/
GROUP BY ROLLUP (s.name)
HAVING grouping(s.name) = 1 OR s.name IS NOT NULL
ORDER BY grouping(s.name) DESC, count(w.due_at) DESC, s.name
LIMIT 1001;

-- name: failures
SELECT w.kind, s.name AS session_id, p.name AS peer_id, w.last_error AS cause, greatest(w.attempts, w.stale_runs) AS attempts,
       CASE WHEN w.lease IS NULL THEN w.due_at END AS retry_at
FROM work w
LEFT JOIN sessions s ON s.id = w.session_id AND s.erasure_id IS NULL
LEFT JOIN peers p ON p.id = w.peer_id AND p.erasure_id IS NULL
WHERE w.last_error IS NOT NULL AND w.due_at IS NOT NULL AND /*scope*/
ORDER BY w.attempts DESC LIMIT 100;

-- name: open
-- A failing dream backs off for hours. It shows in the queue, but nobody waits for it, or for a webhook.
SELECT w.kind, w.subject, w.revision, w.done_revision FROM (
    SELECT * FROM work w WHERE w.due_at IS NOT NULL AND (w.waiting IS NULL OR w.lease IS NOT NULL) AND /*scope*/
    UNION ALL
    SELECT * FROM work w WHERE /*can_wake*/ AND /*scope*/
) w
WHERE NOT (w.kind = 'dream' AND w.attempts > 0) AND w.kind <> 'deliver_webhook'
  AND ($position::bigint IS NULL OR w.session_id IS NULL OR w.kind = 'summarize' OR w.cursor < $position);

-- name: hurry
UPDATE work SET due_at = now() WHERE (kind, subject) IN (
    SELECT w.kind, w.subject FROM work w
    WHERE w.due_at > now() AND w.lease IS NULL AND w.waiting IS NULL AND w.last_error IS NULL AND /*scope*/
    FOR NO KEY UPDATE OF w SKIP LOCKED
)
RETURNING true;

-- name: retry
UPDATE work w SET due_at = now() WHERE last_error IS NOT NULL AND lease IS NULL AND /*scope*/ RETURNING true;

-- name: subjects
SELECT kind, array_agg(subject) FROM work WHERE workspace_id = $workspace AND kind = ANY($kinds) GROUP BY kind;

-- name: backlog
SELECT w.kind, count(*) AS due, count(*) FILTER (WHERE w.last_error IS NOT NULL) AS failing,
       coalesce(extract(epoch FROM now() - min(w.opened_at)), 0)::float8 AS age,
       coalesce(sum(CASE
           WHEN w.kind LIKE '%\_messages' THEN (SELECT last_position - w.cursor FROM sessions WHERE id = w.session_id)
           WHEN w.kind LIKE '%\_conclusions' THEN (SELECT count(*) FROM conclusions WHERE observed_id = w.peer_id AND id > w.cursor)
       END), 0)::bigint AS unindexed
FROM work w
WHERE w.due_at IS NOT NULL AND w.waiting IS NULL
  AND (w.due_at <= greatest(now(), w.rested_at) OR w.lease IS NOT NULL OR w.last_error IS NOT NULL)
GROUP BY w.kind;
