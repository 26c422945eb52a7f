-- name: backlog
-- Smallest first: a live conversation is covered before an import. $previous are the kinds that are
-- read from the generation before a rebuild, which has cursors of its own.
SELECT w.kind, w.subject, done.cursor, coalesce(s.last_position, c.head) AS head,
       greatest(coalesce(s.last_position - done.cursor, c.items), 0) AS items
FROM (/*work*/) w
CROSS JOIN LATERAL (
    SELECT CASE WHEN w.kind <> ALL($previous) THEN w.cursor ELSE coalesce(
        (SELECT cursor FROM index_rebuilds r WHERE (r.kind, r.subject) = (w.kind, w.subject)), 0
    ) END AS cursor
) done
LEFT JOIN sessions s ON s.id = w.session_id
LEFT JOIN LATERAL (
    SELECT count(*) AS items, (SELECT max(id) FROM conclusions WHERE observed_id = w.peer_id) AS head
    FROM (SELECT FROM conclusions WHERE observed_id = w.peer_id AND id > done.cursor LIMIT 10000) unindexed
) c ON true
WHERE w.workspace_id = $workspace AND w.due_at IS NOT NULL AND s.erasure_id IS NULL
ORDER BY items;

-- name: among_open_work
SELECT * FROM work WHERE kind = ANY($kinds) AND ($subjects::bigint[] IS NULL OR subject = ANY($subjects))

-- name: of_one_subject
-- By key, so that one peer's read does not grow with the other work that its workspace has open.
SELECT w.* FROM unnest((SELECT $kinds::text[])) AS wanted (kind),
LATERAL (SELECT * FROM work WHERE kind = wanted.kind AND subject = ($subjects::bigint[])[1] OFFSET 0) w
