-- name: backlog
-- Smallest first: a live conversation is covered before an import.
SELECT w.kind, w.subject, w.cursor, coalesce(s.last_position, c.head) AS head,
       greatest(coalesce(s.last_position - w.cursor, c.items), 0) AS items
FROM work w
LEFT JOIN sessions s ON s.id = w.session_id
LEFT JOIN LATERAL (
    SELECT count(*) AS items, (SELECT max(id) FROM conclusions WHERE observed_id = w.peer_id) AS head
    FROM (SELECT FROM conclusions WHERE observed_id = w.peer_id AND id > w.cursor LIMIT 10000) unindexed
) c ON true
WHERE w.workspace_id = $workspace AND w.due_at IS NOT NULL AND w.kind = ANY($kinds)
  AND ($subjects::bigint[] IS NULL OR w.subject = ANY($subjects)) AND s.erasure_id IS NULL
ORDER BY items;
