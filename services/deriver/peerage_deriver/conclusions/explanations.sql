-- name: reasons
SELECT d.id, d.said_at, d.asserted,
       CASE WHEN b.id <> $belief THEN b.public_id END AS merged_id,
       CASE WHEN b.id <> $belief THEN c.content END AS merged_content
FROM beliefs b
JOIN conclusions c ON c.id = b.conclusion_id
JOIN derivations d ON d.conclusion_id = c.id AND b.observer_id = ANY(d.audience)
WHERE (b.id = $belief OR b.merged_into = $belief)
  AND lies_within(d, $sessions, $as_of) AND derivation_stands(d.id, b.observer_id)
ORDER BY d.said_at DESC, d.id DESC LIMIT $limit;

-- name: supports
SELECT s.derivation_id, s.borrowed, premise.public_id AS premise_id,
       m.public_id AS message_id, m.session_name, m.peer_name, m.created_at, s.span_start, s.span_end,
       substr(m.content, s.span_start + 1, s.span_end - s.span_start) AS quote
FROM supports s
LEFT JOIN LATERAL (SELECT * FROM live_messages WHERE id = s.message_id AND $observer = ANY(witnesses) OFFSET 0) m ON true
LEFT JOIN beliefs premise ON premise.conclusion_id = s.premise_id AND premise.observer_id = $observer
WHERE s.derivation_id = ANY($derivations) AND (m.id IS NOT NULL OR premise.id IS NOT NULL)
ORDER BY m.created_at, m.position, s.span_start, premise.id;

-- name: linked
SELECT public_id FROM beliefs WHERE id = ANY($onward)
UNION ALL
(SELECT public_id FROM beliefs WHERE replaced_by = $belief ORDER BY id DESC LIMIT $limit);

-- name: audit_entries
SELECT happened_at, actor, action, ids FROM audit_log WHERE ids @> ARRAY[$id] ORDER BY id DESC LIMIT $limit;
