-- name: insert
INSERT INTO keys (public_id, workspace_id, peer_id, session_id, label, expires_at)
VALUES ($id, $workspace, $peer, $session, $label, $expires_at);

-- name: get
SELECT * FROM live_keys WHERE public_id = $id;

-- name: listing
SELECT * FROM live_keys
WHERE ($workspace::bigint IS NULL OR workspace_id = $workspace)
  AND ($include_ended OR (revoked_at IS NULL AND coalesce(expires_at > now(), true)));

-- name: revoke
UPDATE keys SET revoked_at = now() WHERE public_id = $id AND revoked_at IS NULL;

-- name: revoke_token
INSERT INTO revoked_tokens AS r (digest) VALUES ($id)
ON CONFLICT (digest) DO UPDATE SET revoked_at = r.revoked_at RETURNING revoked_at;
