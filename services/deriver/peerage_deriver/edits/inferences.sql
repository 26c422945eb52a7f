-- name: reasons
-- Every derivation of everything that was inferred from these beliefs, however indirectly. A note that only borrowed a
-- word from one of them is not included, because its own sentences support it.
WITH RECURSIVE reached (id) AS (
    SELECT unnest($heads::bigint[])
    UNION
    SELECT coalesce(inferred.merged_into, inferred.id) FROM reached,
    LATERAL (SELECT * FROM beliefs WHERE id = reached.id OR merged_into = reached.id OFFSET 0) b,
    LATERAL (SELECT derivation_id FROM supports WHERE premise_id = b.conclusion_id OFFSET 0) s,
    LATERAL (SELECT conclusion_id FROM derivations WHERE id = s.derivation_id AND b.observer_id = ANY(audience) OFFSET 0) d,
    LATERAL (SELECT id FROM conclusions WHERE id = d.conclusion_id AND level <> 'explicit' OFFSET 0) c,
    LATERAL (SELECT * FROM beliefs WHERE conclusion_id = c.id AND observer_id = b.observer_id OFFSET 0) inferred
)
SELECT reached.id AS head, b.retracted_at IS NOT NULL AS retracted,
       coalesce(p.premises, '{}') AS premises, coalesce(p.lost, '{}') AS lost,
       -- The audit log names what a user retracted, and not what fell with it.
       b.retracted_at IS NOT NULL AND b.id = reached.id AND NOT EXISTS (
           SELECT FROM audit_log WHERE ids @> ARRAY[b.public_id COLLATE "default"] AND happened_at = b.retracted_at OFFSET 0
       ) AS fell_with_one
FROM reached,
LATERAL (SELECT * FROM belief_notes WHERE id = reached.id OR merged_into = reached.id OFFSET 0) b,
LATERAL (SELECT id FROM derivations WHERE conclusion_id = b.conclusion_id AND b.observer_id = ANY(audience) OFFSET 0) d,
LATERAL (
    SELECT array_agg(head.id) AS premises,
           array_agg(head.id) FILTER (WHERE head.retracted_at IS NOT NULL OR head.replaced_by IS NOT NULL) AS lost
    FROM supports s,
    LATERAL (SELECT * FROM beliefs WHERE conclusion_id = s.premise_id AND observer_id = b.observer_id OFFSET 0) premise,
    LATERAL (SELECT * FROM beliefs WHERE id = coalesce(premise.merged_into, premise.id) OFFSET 0) head
    WHERE s.derivation_id = d.id AND b.level <> 'explicit'
) p
WHERE reached.id <> ALL($heads);
