-- name: keep
-- A key's older drafts make room. Files and forms are counted apart.
WITH older AS (
    DELETE FROM drafts WHERE id IN (
        SELECT id FROM drafts WHERE key_id = $key AND (file IS NULL) = ($file::bytea IS NULL)
        ORDER BY created_at DESC OFFSET $others
    )
)
INSERT INTO drafts (id, key_id, workspace_digest, fields, file)
VALUES ($id, $key, sha256(convert_to($workspace, 'UTF8')), $fields, $file);

-- name: get
SELECT fields, file FROM drafts WHERE id = $id AND key_id = $key AND created_at > now() - $age::interval;

-- name: drop_old
DELETE FROM drafts WHERE created_at <= now() - $age::interval;
