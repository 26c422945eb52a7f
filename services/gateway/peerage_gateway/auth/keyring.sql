-- name: issued_key_is_valid
SELECT revoked_at IS NULL FROM live_keys WHERE public_id = $id;

-- name: token_is_valid
SELECT NOT EXISTS (SELECT FROM revoked_tokens WHERE digest = $id);
