-- name: ensure
WITH existing AS (
    SELECT * FROM workspaces WHERE name = $name AND erasure_id IS NULL
), made AS (
    INSERT INTO workspaces (name, metadata, configuration)
    SELECT $name, coalesce($metadata::jsonb, '{}'), coalesce($configuration::jsonb, '{}')
    WHERE NOT EXISTS (SELECT FROM existing)
    ON CONFLICT DO NOTHING RETURNING *
)
SELECT *, false AS created FROM existing UNION ALL SELECT *, true FROM made;

-- name: upsert
INSERT INTO workspaces AS w (name, metadata, configuration)
VALUES ($name, coalesce($metadata::jsonb, '{}'), coalesce($configuration::jsonb, '{}'))
ON CONFLICT (name) WHERE erasure_id IS NULL DO UPDATE SET
    metadata = coalesce($metadata, w.metadata),
    configuration = w.configuration || excluded.configuration,
    revision = w.revision + 1
RETURNING *;

-- name: get
SELECT * FROM workspaces WHERE name = $name AND erasure_id IS NULL;

-- name: listing
SELECT w.* FROM workspaces w WHERE w.erasure_id IS NULL AND /*where*/;
