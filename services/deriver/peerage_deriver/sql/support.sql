-- name: lock_observed
-- The locks that lock_memory takes, in its order.
SELECT pg_advisory_xact_lock(observed_id)
FROM (SELECT DISTINCT observed_id FROM conclusions WHERE id = ANY($conclusions) ORDER BY 1) peers;

-- name: unsupported_beliefs
SELECT * FROM beliefs b
WHERE b.conclusion_id = ANY($conclusions) AND NOT still_supported(b.conclusion_id, b.observer_id);

-- name: linked
SELECT * FROM beliefs
WHERE (merged_into = ANY($lost) OR replaced_by = ANY($lost) OR id = ANY($heads)) AND id <> ALL($lost)
ORDER BY id;

-- name: relink
UPDATE beliefs b SET merged_into = given.head, replaced_by = given.successor, replaced_at = given.time
FROM unnest($ids::bigint[], $heads::bigint[], $successors::bigint[], $times::timestamptz[]) AS given (id, head, successor, time)
WHERE b.id = given.id;

-- name: drop_beliefs
DELETE FROM beliefs WHERE id = ANY($lost);

-- name: drop_conclusions
WITH dead AS (
    DELETE FROM conclusions c
    WHERE c.id = ANY($conclusions) AND NOT EXISTS (SELECT FROM beliefs WHERE conclusion_id = c.id)
    RETURNING id, workspace_id
), noted AS (
    INSERT INTO dropped_conclusions (conclusion_id, workspace_id) SELECT * FROM dead
)
SELECT id FROM dead;

-- name: drop_inferences
DELETE FROM derivations WHERE id IN (SELECT derivation_id FROM supports WHERE premise_id = ANY($premises))
RETURNING conclusion_id;

-- name: withdraw_premises
-- An observer who lost a premise leaves the audience of what was inferred from it.
WITH leaving AS (
    SELECT d.id, ARRAY(SELECT unnest(d.audience) EXCEPT SELECT unnest(array_agg(lost.observer)) ORDER BY 1) AS audience
    FROM unnest($premises::bigint[], $observers::bigint[]) AS lost (premise, observer)
    JOIN supports s ON s.premise_id = lost.premise
    JOIN derivations d ON d.id = s.derivation_id AND lost.observer = ANY(d.audience)
    GROUP BY d.id
), narrowed AS (
    UPDATE derivations d SET audience = leaving.audience FROM leaving
    WHERE d.id = leaving.id AND leaving.audience <> '{}' RETURNING d.conclusion_id
), fallen AS (
    DELETE FROM derivations d USING leaving WHERE d.id = leaving.id AND leaving.audience = '{}' RETURNING d.conclusion_id
)
SELECT conclusion_id FROM narrowed UNION SELECT conclusion_id FROM fallen;
