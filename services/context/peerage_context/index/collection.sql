-- name: lock
-- Version 0.1.0 also takes it for each of its writes.
INSERT INTO index_collections AS c (kind, generation, watermark, encoder, probe) VALUES ($kind, '', 0, '', '{}')
ON CONFLICT (kind) DO UPDATE SET watermark = c.watermark
RETURNING *;

-- name: start_over
UPDATE index_collections
SET generation = $generation, watermark = 0, encoder = $encoder, probe = $probe, layout = $layout
WHERE kind = $kind RETURNING *;

-- name: keep_as_previous
WITH noted AS (
    INSERT INTO index_rebuilds SELECT kind, subject, cursor, cursor FROM work WHERE kind = $kind
    ON CONFLICT (kind, subject) DO UPDATE SET cursor = excluded.cursor, target = excluded.target
)
UPDATE index_collections SET previous_generation = generation, previous_encoder = encoder, previous_probe = probe
WHERE kind = $kind;

-- name: forget_previous
WITH forgotten AS (DELETE FROM index_rebuilds WHERE kind = $kind)
UPDATE index_collections SET previous_generation = '', previous_encoder = '', previous_probe = '{}'
WHERE kind = $kind RETURNING *;

-- name: is_rebuilding
SELECT EXISTS (
    SELECT FROM work w JOIN index_rebuilds r USING (kind, subject)
    WHERE w.kind = $kind AND w.due_at IS NOT NULL AND w.cursor < r.target
);

-- name: is_rebuilding_workspace
SELECT EXISTS (
    SELECT FROM work w JOIN index_rebuilds r USING (kind, subject)
    WHERE w.workspace_id = $workspace AND w.kind = $kind AND w.due_at IS NOT NULL AND w.cursor < r.target
);

-- name: previous_cursor
SELECT cursor FROM index_rebuilds WHERE kind = $kind AND subject = $subject;

-- name: advance_previous
INSERT INTO index_rebuilds VALUES ($kind, $subject, $cursor, 0)
ON CONFLICT (kind, subject) DO UPDATE SET cursor = excluded.cursor;
