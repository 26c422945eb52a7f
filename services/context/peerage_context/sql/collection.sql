-- name: lock
INSERT INTO index_collections AS c (kind, generation, watermark, encoder, probe) VALUES ($kind, '', 0, '', '{}')
ON CONFLICT (kind) DO UPDATE SET watermark = c.watermark
RETURNING *;

-- name: raise_watermark
UPDATE index_collections SET watermark = watermark + 1 WHERE kind = $kind;

-- name: start_over
UPDATE index_collections SET generation = $generation, watermark = 0, encoder = $encoder, probe = $probe
WHERE kind = $kind;
