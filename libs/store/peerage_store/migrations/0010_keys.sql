-- Who may call. The gateway alone writes these tables.

-- The keys that were issued. One that names a row here works only while the row is there.
CREATE TABLE keys (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id    text COLLATE "C" NOT NULL UNIQUE,
    workspace_id bigint REFERENCES workspaces ON DELETE CASCADE,
    peer_id      bigint REFERENCES peers ON DELETE CASCADE,
    session_id   bigint REFERENCES sessions ON DELETE CASCADE,
    label        text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    expires_at   timestamptz,
    revoked_at   timestamptz
);
CREATE INDEX keys_by_workspace ON keys (workspace_id, id);
CREATE INDEX keys_by_peer ON keys (peer_id) WHERE peer_id IS NOT NULL;
CREATE INDEX keys_by_session ON keys (session_id) WHERE session_id IS NOT NULL;

CREATE VIEW live_keys AS
SELECT k.*, w.name AS workspace_name, p.name AS peer_name, s.name AS session_name
FROM keys k
LEFT JOIN workspaces w ON w.id = k.workspace_id
LEFT JOIN peers p ON p.id = k.peer_id
LEFT JOIN peers kept ON kept.id = p.merged_into
LEFT JOIN sessions s ON s.id = k.session_id
WHERE coalesce(w.erasure_id, p.erasure_id, kept.erasure_id, s.erasure_id) IS NULL;

-- A key signed directly with the secret has no row above, and works until its hash is here.
CREATE TABLE revoked_tokens (
    digest     text COLLATE "C" PRIMARY KEY,
    revoked_at timestamptz NOT NULL DEFAULT now()
);
