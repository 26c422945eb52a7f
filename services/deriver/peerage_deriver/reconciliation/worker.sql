-- name: next
SELECT id, conclusion_id, compared, rivals FROM unreconciled WHERE observed_id = $observed ORDER BY id LIMIT $limit;

-- name: done
DELETE FROM unreconciled WHERE id = ANY($ids);

-- name: profile
SELECT conclusion_id FROM (/*listing*/) b WHERE b.standing > 0
GROUP BY 1 ORDER BY max(b.last_said_at) DESC, 1 DESC LIMIT $most;

-- name: quotes
-- The first words behind each belief's own wording.
SELECT b.conclusion_id, said.quote, said.message_id FROM beliefs b,
LATERAL (
    SELECT substr(m.content, s.span_start + 1, s.span_end - s.span_start) AS quote, m.public_id AS message_id
    FROM derivations d
    JOIN supports s ON s.derivation_id = d.id AND NOT s.borrowed
    JOIN live_messages m ON m.id = s.message_id
    WHERE d.conclusion_id = b.conclusion_id AND b.observer_id = ANY(d.audience)
    ORDER BY d.id, m.position, s.span_start LIMIT 1
) said
WHERE b.id = ANY($beliefs);

-- name: record_familiarity
INSERT INTO familiarity (belief_id, similarity)
SELECT b.id, given.similarity FROM unnest($beliefs::bigint[], $similarities::real[]) AS given (belief, similarity),
LATERAL (SELECT id FROM beliefs WHERE id = given.belief FOR KEY SHARE) b
ON CONFLICT (belief_id) DO NOTHING;
