-- name: turns_before
-- The turn before each of these, if the reader may see it and someone else wrote it.
SELECT reply.public_id AS reply_id, m.*
FROM messages reply,
LATERAL (
    SELECT * FROM (/*listing*/) m WHERE m.session_id = reply.session_id AND m.position = reply.position - 1 OFFSET 0
) m
WHERE reply.public_id = ANY($ids) AND m.peer_id <> reply.peer_id AND m.tool IS NULL;

-- name: disowned_spans
-- The words behind what the observer, or with none their author, has taken back. Retracting an
-- inference disputes the reasoning and not the words.
SELECT DISTINCT m.public_id, s.span_start, s.span_end
FROM messages m
JOIN supports s ON s.message_id = m.id AND NOT s.borrowed
JOIN derivations d ON d.id = s.derivation_id
JOIN belief_notes b ON b.conclusion_id = d.conclusion_id AND b.observer_id = coalesce($observer::bigint, m.peer_id)
WHERE m.public_id = ANY($ids) AND b.level = 'explicit' AND b.observer_id = ANY(d.audience) AND (/*disowned*/);

-- name: taught_and_replaced
SELECT DISTINCT m.public_id, b.conclusion_id
FROM messages m
JOIN supports s ON s.message_id = m.id AND NOT s.borrowed
JOIN derivations d ON d.id = s.derivation_id
JOIN beliefs b ON b.conclusion_id = d.conclusion_id AND b.observer_id = coalesce($observer::bigint, m.peer_id)
LEFT JOIN beliefs head ON head.id = b.merged_into
WHERE m.public_id = ANY($ids) AND b.observer_id = ANY(d.audience)
  AND coalesce(b.replaced_by, head.replaced_by) IS NOT NULL;
