-- name: own_lines
SELECT lines, set_at FROM cards
WHERE observer_id = $observer AND observed_id = $observed AND set_at <= coalesce($as_of::timestamptz, 'infinity');

-- name: fields
-- A value follows its belief into a merge, unless the read is limited or a purge is under way:
-- the head may then be visible while the statement that gave the value is not.
SELECT f.name, f.type, f.value, held.public_id
FROM card_fields f JOIN beliefs own ON own.id = f.belief_id,
LATERAL (
    SELECT * FROM (/*lookup*/) b WHERE b.id = own.id OR (b.id = own.merged_into AND $unlimited) LIMIT 1
) held
WHERE f.observer_id = $observer AND f.observed_id = $observed
ORDER BY held.last_said_at, f.id;
