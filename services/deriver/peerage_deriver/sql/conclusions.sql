-- name: public_ids
SELECT b.public_id
FROM unnest($conclusions::bigint[], $observers::bigint[]) WITH ORDINALITY AS asked (conclusion, observer, number)
JOIN beliefs b ON b.conclusion_id = asked.conclusion AND b.observer_id = asked.observer
ORDER BY asked.number;

-- name: retract
-- It takes the belief, all that say the same, and what its observer inferred from them.
WITH RECURSIVE taken (id) AS (
    SELECT coalesce(merged_into, id) FROM beliefs WHERE public_id = $belief
    UNION
    SELECT next.id FROM taken JOIN beliefs b USING (id),
    LATERAL (
        SELECT id FROM beliefs WHERE merged_into = b.id
        UNION ALL
        SELECT inferred.id FROM supports s
        JOIN derivations d ON d.id = s.derivation_id
        JOIN beliefs inferred ON inferred.conclusion_id = d.conclusion_id AND inferred.observer_id = b.observer_id
        WHERE s.premise_id = b.conclusion_id
    ) next
)
UPDATE beliefs b SET retracted_at = now(), pinned = false
WHERE b.id IN (SELECT id FROM taken) AND b.retracted_at IS NULL
RETURNING b.public_id, b.standing,
          (SELECT name FROM peers WHERE id = b.observer_id) AS observer_name,
          (SELECT name FROM peers WHERE id = b.observed_id) AS observed_name;
