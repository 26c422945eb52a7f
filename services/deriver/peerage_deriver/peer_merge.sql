-- name: aliases
SELECT id FROM peers p WHERE merged_into = $kept ORDER BY id;

-- name: move_conclusions
WITH held AS (UPDATE beliefs SET observed_id = $kept WHERE observed_id = $old)
UPDATE conclusions SET observed_id = $kept WHERE observed_id = $old RETURNING id;

-- name: move_audiences
UPDATE derivations SET audience = with_peer_replaced(audience, $old, $kept)
WHERE conclusion_id IN (SELECT conclusion_id FROM beliefs WHERE observer_id = $old) AND $old = ANY(audience);

-- name: twins
-- Where both peers hold one conclusion, the old peer's belief gives way to the kept peer's.
SELECT own.id AS own, twin.id AS twin, coalesce(twin.merged_into, twin.id) AS head
FROM beliefs own JOIN beliefs twin ON twin.conclusion_id = own.conclusion_id AND twin.observer_id = $kept
WHERE own.observer_id = $old

-- name: point_to_twins
WITH twins AS (/*twins*/)
UPDATE beliefs b SET merged_into = coalesce(merged.head, b.merged_into), replaced_by = coalesce(replaced.head, b.replaced_by)
FROM beliefs same
LEFT JOIN twins merged ON merged.own = same.merged_into
LEFT JOIN twins replaced ON replaced.own = same.replaced_by
WHERE same.id = b.id AND same.observer_id = $old AND (merged.own IS NOT NULL OR replaced.own IS NOT NULL);

-- name: yield_to_twins
-- The twin takes on a user's edits, and a replacement that only the old peer knew of.
WITH twins AS (/*twins*/), gone AS (
    DELETE FROM beliefs own USING twins WHERE own.id = twins.own RETURNING own.*, twins.twin
), verdicts AS (
    SELECT gone.*, gone.replaced_by <> twin.id AND twin.replaced_by IS NULL AND NOT twin.pinned AS outdated
    FROM gone JOIN beliefs twin ON twin.id = gone.twin
)
UPDATE beliefs b SET
    retracted_at = coalesce(b.retracted_at, v.retracted_at),
    pinned = (b.pinned OR v.pinned) AND coalesce(b.retracted_at, v.retracted_at) IS NULL,
    replaced_by = CASE WHEN v.outdated THEN v.replaced_by ELSE b.replaced_by END,
    replaced_at = CASE WHEN v.outdated THEN v.replaced_at ELSE b.replaced_at END
FROM verdicts v WHERE b.id = v.twin
RETURNING b.conclusion_id;

-- name: move_beliefs
UPDATE beliefs SET observer_id = $kept WHERE observer_id = $old RETURNING conclusion_id;

-- name: move_cards
WITH moved AS (DELETE FROM cards WHERE workspace_id = $workspace AND $old IN (observer_id, observed_id) RETURNING *)
INSERT INTO cards AS card (workspace_id, observer_id, observed_id, lines, set_at)
SELECT $workspace, CASE observer_id WHEN $old THEN $kept ELSE observer_id END,
       CASE observed_id WHEN $old THEN $kept ELSE observed_id END, array_agg(line ORDER BY set_at, number), min(set_at)
FROM moved, unnest(lines) WITH ORDINALITY AS own (line, number) GROUP BY 2, 3
ON CONFLICT (observer_id, observed_id) DO UPDATE SET
    lines = card.lines || ARRAY(SELECT line FROM unnest(excluded.lines) line WHERE line <> ALL(card.lines));

-- name: move_summaries
UPDATE summaries SET witnesses = with_peer_replaced(witnesses, $old, $kept)
WHERE session_id IN (SELECT session_id FROM memberships WHERE peer_id = $kept) AND $old = ANY(witnesses);

-- name: move_fields
UPDATE card_fields SET observer_id = CASE observer_id WHEN $old THEN $kept ELSE observer_id END,
                       observed_id = CASE observed_id WHEN $old THEN $kept ELSE observed_id END
WHERE $old IN (observer_id, observed_id);

-- name: dream_again
-- Dreams advance by belief id, and the moved beliefs may have lower ids than the kept peer's dreams have reached.
UPDATE dreams d SET dreamed_through = least(d.dreamed_through, moving.first - 1)
FROM (
    SELECT CASE observer_id WHEN $old THEN $kept ELSE observer_id END AS observer,
           CASE observed_id WHEN $old THEN $kept ELSE observed_id END AS observed, min(id) AS first
    FROM beliefs WHERE observer_id = $old OR observed_id = $old GROUP BY 1, 2
) moving
WHERE d.observer_id = moving.observer AND d.observed_id = moving.observed;

-- name: drop_dreamed
DELETE FROM dreams WHERE $old IN (observer_id, observed_id);
