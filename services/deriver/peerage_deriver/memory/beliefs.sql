-- name: peer
SELECT workspace_id, name FROM peers WHERE id = $peer AND erasure_id IS NULL;

-- name: details
-- An excerpt is `unread` until extraction has read its message.
SELECT b.*, told.telling, told.sessions, told.worded_at, is_from_document(b.conclusion_id) AS from_document,
       b.verbatim AND NOT EXISTS (
           SELECT FROM derivations d JOIN messages m ON m.id = d.telling
           JOIN work w ON w.kind = 'distill' AND w.subject = m.session_id AND w.cursor >= m.position
           WHERE d.conclusion_id = b.conclusion_id
       ) AND NOT EXISTS (SELECT FROM unreconciled WHERE conclusion_id = b.conclusion_id) AS unread
FROM (/*beliefs*/) b,
LATERAL (
    SELECT greatest(max(d.telling) OVER (), 0) AS telling, d.session_ids AS sessions, d.said_at AS worded_at
    FROM derivations d WHERE d.conclusion_id = b.conclusion_id AND b.observer_id = ANY(d.audience)
    ORDER BY d.said_at, d.id LIMIT 1
) told
WHERE b.retracted_at IS NULL;

-- name: heads
SELECT asked.id AS asked_id, b.*
FROM unnest($conclusions::bigint[]) AS asked (id),
LATERAL (SELECT coalesce(merged_into, id) AS head FROM beliefs WHERE conclusion_id = asked.id OFFSET 0) own,
LATERAL (SELECT * FROM (/*listing*/) b WHERE b.id = own.head OFFSET 0) b;

-- name: conclusion_of
SELECT conclusion_id FROM beliefs WHERE id = $belief;

-- name: with_attributes
SELECT id FROM (
    SELECT id, row_number() OVER (PARTITION BY attribute ORDER BY id DESC) AS place
    FROM conclusions WHERE observed_id = $observed AND attribute = ANY($attributes)
) ranked WHERE place <= $each ORDER BY place, id;

-- name: extraction_is_running
SELECT EXISTS (
    SELECT FROM work w JOIN memberships m ON m.session_id = w.session_id AND m.peer_id = $observed
    WHERE w.workspace_id = $workspace AND w.kind = 'distill' AND w.attempts = 0 AND w.waiting IS NULL
      AND (w.due_at <= now() OR w.lease IS NOT NULL)
);
