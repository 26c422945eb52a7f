-- name: add
-- An item that was erased meanwhile is left out.
WITH message AS (SELECT id, workspace_id FROM messages WHERE $type = 'message' AND id = $key FOR KEY SHARE),
conclusion AS (SELECT id, observed_id FROM conclusions WHERE $type = 'conclusion' AND id = $key FOR KEY SHARE)
INSERT INTO set_aside (workspace_id, kind, message_id, conclusion_id, cause)
SELECT workspace_id, $kind::text, id, NULL, $cause::text FROM message
UNION ALL
SELECT p.workspace_id, $kind, NULL, c.id, $cause FROM conclusion c JOIN peers p ON p.id = c.observed_id
ON CONFLICT DO NOTHING;

-- name: to_skip
-- A conclusion is shown to a model beside many others, so one that any work has failed on is kept
-- from all such prompts. So is one that quotes a message which the model could not read.
SELECT 'message', message_id FROM set_aside WHERE workspace_id = $workspace AND kind = $kind AND message_id IS NOT NULL
UNION
SELECT 'conclusion', conclusion_id FROM set_aside
WHERE workspace_id = $workspace AND (kind = $kind OR $calls_model) AND conclusion_id IS NOT NULL
UNION
SELECT 'conclusion', d.conclusion_id
FROM set_aside a
JOIN supports s ON s.message_id = a.message_id AND NOT s.borrowed
JOIN derivations d ON d.id = s.derivation_id
WHERE a.workspace_id = $workspace AND a.kind = 'distill' AND $calls_model;

-- name: visible
-- The items, with the columns by which work is filtered. Erased items are left out even before they are purged.
SELECT a.*, m.session_id, coalesce(m.peer_id, b.observed_id) AS peer_id, m.position,
       m.public_id AS message_public_id, b.public_id AS conclusion_public_id
FROM set_aside a
LEFT JOIN live_turns m ON m.id = a.message_id
LEFT JOIN LATERAL (
    SELECT public_id, observed_id FROM beliefs
    WHERE conclusion_id = a.conclusion_id AND still_supported(conclusion_id, observer_id)
    ORDER BY observer_id <> observed_id, id LIMIT 1
) b ON true
WHERE m.id IS NOT NULL OR b.public_id IS NOT NULL

-- name: listing
SELECT w.kind, w.message_public_id AS message_id, w.conclusion_public_id AS conclusion_id,
       s.name AS session_id, p.name AS peer_id, w.cause, w.set_aside_at,
       count(*) OVER () AS total
FROM (/*visible*/) w
LEFT JOIN sessions s ON s.id = w.session_id
JOIN peers p ON p.id = w.peer_id
WHERE /*scope*/
ORDER BY w.set_aside_at DESC LIMIT 100;

-- name: release
DELETE FROM set_aside a USING (/*visible*/) w
WHERE a.workspace_id = $workspace AND w.workspace_id = $workspace AND a.kind = w.kind
  AND (a.message_id = w.message_id OR a.conclusion_id = w.conclusion_id)
  AND ($all OR coalesce(w.message_public_id, w.conclusion_public_id) = ANY($ids))
RETURNING a.kind, a.message_id, a.conclusion_id, w.session_id, w.position, w.peer_id,
          coalesce(w.message_public_id, w.conclusion_public_id) AS public_id;

-- name: release_kind
DELETE FROM set_aside WHERE kind = $kind;
