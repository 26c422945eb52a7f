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

-- name: resting_on
SELECT DISTINCT derivation_id FROM supports WHERE premise_id = ANY($premises);

-- name: read_again
WITH own AS (
    SELECT DISTINCT m.id, m.workspace_id, m.session_id, m.position
    FROM derivations d
    JOIN conclusions c ON c.id = d.conclusion_id AND c.level = 'explicit'
    JOIN supports s ON s.derivation_id = d.id AND NOT s.borrowed
    JOIN live_messages m ON m.id = s.message_id
    JOIN workspaces w ON w.id = m.workspace_id AND w.erasure_id IS NULL
    JOIN work ON work.kind = 'distill' AND work.subject = m.session_id AND work.cursor >= m.position
    WHERE d.id = ANY($derivations)
), noted AS (
    INSERT INTO rereads (message_id, session_id, position) SELECT id, session_id, position FROM own
    ON CONFLICT DO NOTHING
)
SELECT DISTINCT workspace_id, session_id FROM own ORDER BY session_id;

-- name: drop_derivations
DELETE FROM derivations WHERE id = ANY($derivations) RETURNING conclusion_id;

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
