-- name: dependants
-- These beliefs, all that say the same, and what their observers inferred from them.
WITH RECURSIVE taken (id) AS (
    SELECT unnest($heads::bigint[])
    UNION
    SELECT next.id FROM taken JOIN beliefs b USING (id),
    LATERAL (
        SELECT id FROM beliefs WHERE merged_into = b.id
        UNION ALL
        SELECT inferred.id FROM supports s
        JOIN derivations d ON d.id = s.derivation_id AND b.observer_id = ANY(d.audience)
        JOIN beliefs inferred ON inferred.conclusion_id = d.conclusion_id AND inferred.observer_id = b.observer_id
        WHERE s.premise_id = b.conclusion_id
          -- A stated note that only took a word from it stands on its own sentences.
          AND (SELECT level FROM conclusions WHERE id = d.conclusion_id) <> 'explicit'
    ) next
)
SELECT id FROM taken;

-- name: retract
UPDATE beliefs SET retracted_at = now(), pinned = false,
                   standing = coalesce(unpinned_standing, standing), unpinned_standing = NULL
WHERE id IN (/*dependants*/) AND retracted_at IS NULL
RETURNING id;

-- name: unretract
-- Only what the same retraction took: the rest was retracted for reasons of its own.
UPDATE beliefs SET retracted_at = NULL WHERE id IN (/*dependants*/) AND retracted_at = $retracted_at RETURNING id;

-- name: unlink
-- What was replaced along with it comes back with it.
WITH followers AS (
    UPDATE beliefs SET replaced_by = NULL, replaced_at = NULL
    WHERE id IN (/*dependants*/) AND id <> $belief AND replaced_by = $successor
)
UPDATE beliefs SET merged_into = NULL, replaced_by = NULL, replaced_at = NULL, pinned = true WHERE id = $belief;

-- name: pin
UPDATE beliefs SET pinned = $pinned,
                   standing = coalesce($standing::smallint, unpinned_standing, standing),
                   unpinned_standing = CASE WHEN $standing::smallint IS NOT NULL THEN coalesce(unpinned_standing, standing) END
WHERE id = $belief;

-- name: heads_for_everyone
SELECT DISTINCT ON (b.observer_id) head.*
FROM beliefs b JOIN belief_notes head ON head.id = coalesce(b.merged_into, b.id)
WHERE b.conclusion_id = $conclusion AND b.observer_id <> $observer
  AND head.replaced_by IS NULL AND head.retracted_at IS NULL AND still_supported(b.conclusion_id, b.observer_id);

-- name: succeed
UPDATE beliefs SET replaced_by = $successor, replaced_at = now() WHERE id = $belief;

-- name: by_keys
SELECT * FROM belief_notes WHERE id = ANY($beliefs);
