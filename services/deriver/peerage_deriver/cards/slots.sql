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
