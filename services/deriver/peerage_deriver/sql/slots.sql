-- name: candidates
-- Those that have standing, and the likeliest of the rest.
(SELECT conclusion_id FROM (/*listing*/) b WHERE b.standing > 0 AND b.level = 'explicit'
 ORDER BY b.standing DESC, b.last_said_at DESC, b.id DESC LIMIT $on_card)
UNION ALL
(SELECT conclusion_id FROM (/*listing*/) b WHERE b.standing = 0 AND b.level = 'explicit' AND b.expires_at IS NULL
 ORDER BY b.times DESC, b.kind = 'event', b.last_said_at DESC, b.id DESC LIMIT $others);

-- name: promote
UPDATE beliefs SET standing = 1
WHERE conclusion_id = ANY($conclusions) AND observer_id = ANY($observers) AND standing = 0 RETURNING observer_id;

-- name: demote
-- Only from a card that has no room, and never guidance or what a user vouches for.
UPDATE beliefs b SET standing = 0
FROM (
    SELECT observer_id FROM (/*listing*/) b WHERE b.standing > 0 GROUP BY 1 HAVING count(*) > $room
) crowded, conclusions c
WHERE b.observer_id = crowded.observer_id AND b.observer_id = ANY($observers) AND b.conclusion_id = ANY($conclusions)
  AND c.id = b.conclusion_id AND c.origin <> 'user' AND b.standing = 1 AND NOT b.pinned
RETURNING b.observer_id;

-- name: clear_fields
DELETE FROM card_fields WHERE observed_id = $observed AND observer_id = ANY($observers) RETURNING observer_id;

-- name: fill_fields
INSERT INTO card_fields (observer_id, observed_id, name, type, value, belief_id)
SELECT b.observer_id, b.observed_id, given.name, given.type, given.value::jsonb, b.id
FROM unnest($names::text[], $types::text[], $values::text[], $conclusions::bigint[])
     WITH ORDINALITY AS given (name, type, value, conclusion, number)
JOIN beliefs b ON b.conclusion_id = given.conclusion AND b.observer_id = ANY($observers)
ORDER BY given.number
RETURNING observer_id;

-- name: names
SELECT name FROM peers WHERE id = ANY($peers) ORDER BY id;
