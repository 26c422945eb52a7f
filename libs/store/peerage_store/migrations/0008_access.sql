-- Who may call, and who is told. The gateway alone writes these tables.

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

CREATE TABLE webhooks (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id    text NOT NULL UNIQUE,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    url          text NOT NULL,
    -- Empty means every type.
    types        text[] NOT NULL,
    secret       text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX webhooks_by_workspace ON webhooks (workspace_id, id);

-- A queue, like work: peerage_store adds to it, in the transaction that takes an event from the
-- outbox, and the gateway records how each ended.
CREATE TABLE deliveries (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id       uuid NOT NULL DEFAULT gen_random_uuid(),
    webhook_id      bigint NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    type            text NOT NULL,
    -- A serialized peerage.v1.Event. It names the next three, so it is erased with any of them.
    event           bytea NOT NULL,
    session_id      bigint REFERENCES sessions ON DELETE CASCADE,
    observer_id     bigint REFERENCES peers ON DELETE CASCADE,
    observed_id     bigint REFERENCES peers ON DELETE CASCADE,
    created_at      timestamptz NOT NULL DEFAULT now(),
    attempts        integer NOT NULL DEFAULT 0,
    last_error      text,
    -- Null once it is delivered or given up.
    next_attempt_at timestamptz DEFAULT now(),
    delivered_at    timestamptz
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_open ON deliveries (webhook_id, next_attempt_at, id) WHERE next_attempt_at IS NOT NULL;
CREATE INDEX deliveries_by_session ON deliveries (session_id) WHERE session_id IS NOT NULL;
CREATE INDEX deliveries_by_observer ON deliveries (observer_id) WHERE observer_id IS NOT NULL;
CREATE INDEX deliveries_by_observed ON deliveries (observed_id) WHERE observed_id IS NOT NULL;

CREATE VIEW live_deliveries AS
SELECT d.*, h.workspace_id, h.public_id AS webhook_public_id
FROM deliveries d
JOIN webhooks h ON h.id = d.webhook_id
JOIN workspaces w ON w.id = h.workspace_id
LEFT JOIN sessions s ON s.id = d.session_id
LEFT JOIN peers observer ON observer.id = d.observer_id
LEFT JOIN peers observed ON observed.id = d.observed_id
WHERE coalesce(w.erasure_id, s.erasure_id, observer.erasure_id, observed.erasure_id) IS NULL;
