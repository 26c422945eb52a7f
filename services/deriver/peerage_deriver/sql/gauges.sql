-- name: backlog
SELECT w.kind, count(*) AS due, count(*) FILTER (WHERE w.attempts > 0) AS failing,
       coalesce(extract(epoch FROM now() - min(w.opened_at)), 0)::float8 AS age,
       coalesce(sum(CASE
           WHEN w.kind LIKE '%\_messages' THEN (SELECT last_position - w.cursor FROM sessions WHERE id = w.session_id)
           WHEN w.kind LIKE '%\_conclusions' THEN (SELECT count(*) FROM conclusions WHERE observed_id = w.peer_id AND id > w.cursor)
       END), 0)::bigint AS unindexed
FROM work w
WHERE w.due_at IS NOT NULL AND w.waiting IS NULL
  AND (w.due_at <= greatest(now(), w.rested_at) OR w.lease IS NOT NULL OR w.attempts > 0)
GROUP BY w.kind;

-- name: ungrounded
SELECT coalesce(sum(count), 0)::bigint FROM ungrounded_counts;
