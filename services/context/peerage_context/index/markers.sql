-- name: take_slot
UPDATE index_slots SET watermark = watermark + 1
WHERE kind = $kind AND generation = $generation AND slot = (
    SELECT slot FROM index_slots JOIN index_collections USING (kind, generation)
    WHERE kind = $kind AND generation = $generation
    ORDER BY slot LIMIT 1 FOR UPDATE OF index_slots SKIP LOCKED
)
RETURNING slot, watermark;

-- name: watermarks
SELECT slot, watermark FROM index_slots WHERE kind = $kind AND generation = $generation;

-- name: make_slots
WITH retired AS (DELETE FROM index_slots WHERE kind = $kind AND generation <> $generation)
INSERT INTO index_slots (kind, generation, slot) SELECT $kind, $generation, generate_series(1, $slots);
