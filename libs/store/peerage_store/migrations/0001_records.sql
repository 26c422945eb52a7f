-- What was said. Ingest alone writes these tables.
--
-- Rows refer to each other by `id`; callers know them by `name` or `public_id`. A row with an
-- `erasure_id` is a tombstone: no read shows it, its name is free, and a purge will remove it.

CREATE TABLE workspaces (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name          text NOT NULL,
    uid           uuid NOT NULL DEFAULT gen_random_uuid(),
    metadata      jsonb NOT NULL DEFAULT '{}',
    configuration jsonb NOT NULL DEFAULT '{}',
    created_at    timestamptz NOT NULL DEFAULT now(),
    -- Raised when its or a peer's settings change, so that a cached view of a session is refused.
    revision      bigint NOT NULL DEFAULT 0,
    -- Raised by each erasure, so that a result derived before it is refused.
    erasure_epoch bigint NOT NULL DEFAULT 0,
    hash_key      bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()),
    erasure_id    bigint
);
CREATE UNIQUE INDEX workspaces_by_name ON workspaces (name) WHERE erasure_id IS NULL;
CREATE INDEX workspaces_with_retention ON workspaces (id) WHERE configuration ? 'retention_days';

CREATE TABLE peers (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id  bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name          text NOT NULL,
    metadata      jsonb NOT NULL DEFAULT '{}',
    configuration jsonb NOT NULL DEFAULT '{}',
    created_at    timestamptz NOT NULL DEFAULT now(),
    -- A peer that was merged into another keeps only this row, so that its name leads there.
    merged_into   bigint REFERENCES peers ON DELETE CASCADE,
    aliases       text[] NOT NULL DEFAULT '{}',
    erasure_id    bigint
);
CREATE UNIQUE INDEX peers_by_name ON peers (workspace_id, name) WHERE erasure_id IS NULL;
CREATE INDEX peers_by_keeper ON peers (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX peers_in_order ON peers (workspace_id, id);
-- Lets a search find the peers that its query names: "Ada" is `ada`, `Ada_Lovelace` or `ada@home`.
CREATE INDEX peers_by_first_name ON peers (workspace_id, substring(lower(name) FROM '^[^-_:.@ ]+'))
    WHERE erasure_id IS NULL;

-- The name that rows show for a peer: for an alias, that of the peer it was merged into.
CREATE FUNCTION kept_peer_name(workspace text, given text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce((
        SELECT kept.name FROM workspaces w
        JOIN peers alias ON alias.workspace_id = w.id AND alias.name = given AND alias.erasure_id IS NULL
        JOIN peers kept ON kept.id = alias.merged_into
        WHERE w.name = workspace AND w.erasure_id IS NULL
    ), given)
$$;

CREATE FUNCTION with_peer_replaced(peers bigint[], old bigint, kept bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE AS $$ SELECT ARRAY(SELECT DISTINCT unnest(array_replace(peers, old, kept)) ORDER BY 1) $$;

CREATE TABLE sessions (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id  bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name          text NOT NULL,
    metadata      jsonb NOT NULL DEFAULT '{}',
    configuration jsonb NOT NULL DEFAULT '{}',
    created_at    timestamptz NOT NULL DEFAULT now(),
    last_position bigint NOT NULL DEFAULT 0,
    -- Raised when its settings or members change.
    revision      bigint NOT NULL DEFAULT 0,
    erasure_id    bigint
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX sessions_by_name ON sessions (workspace_id, name) WHERE erasure_id IS NULL;
CREATE INDEX sessions_in_order ON sessions (workspace_id, id);

-- One row for each stay of a peer in a session.
CREATE TABLE memberships (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    session_id     bigint NOT NULL REFERENCES sessions ON DELETE CASCADE,
    peer_id        bigint NOT NULL REFERENCES peers ON DELETE CASCADE,
    observe_me     boolean,
    observe_others boolean,
    joined_at      timestamptz NOT NULL DEFAULT now(),
    left_at        timestamptz
);
CREATE UNIQUE INDEX memberships_current ON memberships (session_id, peer_id) WHERE left_at IS NULL;
CREATE INDEX memberships_by_session ON memberships (session_id, peer_id);
CREATE INDEX memberships_by_peer ON memberships (peer_id, session_id);

-- No foreign keys: each would cost a lookup and a row lock for every message written.
CREATE TABLE messages (
    id                 bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id          text COLLATE "C" NOT NULL UNIQUE,
    workspace_id       bigint NOT NULL,
    session_id         bigint NOT NULL,
    position           bigint NOT NULL,
    peer_id            bigint NOT NULL,
    content            text NOT NULL,
    token_count        integer NOT NULL,
    metadata           jsonb NOT NULL,
    configuration      jsonb NOT NULL,
    created_at         timestamptz NOT NULL,
    utc_offset_minutes smallint,
    -- The members present, and those of them entitled to learn from it.
    witnesses          bigint[] NOT NULL,
    audience           bigint[] NOT NULL,
    -- A keyed hash of the author, time and content, by which a replay is known.
    fingerprint        bytea NOT NULL,
    -- The first message in a line of clones.
    copied_from        bigint,
    erasure_id         bigint,
    UNIQUE (session_id, position)
);
CREATE INDEX messages_by_author ON messages (peer_id, id);
CREATE INDEX messages_by_time ON messages (session_id, created_at);
CREATE INDEX messages_by_original ON messages (copied_from) WHERE copied_from IS NOT NULL;
CREATE INDEX messages_by_erasure ON messages (erasure_id) WHERE erasure_id IS NOT NULL;

CREATE TABLE scopes (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name         text NOT NULL,
    metadata     jsonb NOT NULL DEFAULT '{}',
    created_at   timestamptz NOT NULL DEFAULT now(),
    UNIQUE (workspace_id, name)
);

CREATE TABLE scope_sessions (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    scope_id   bigint NOT NULL REFERENCES scopes ON DELETE CASCADE,
    session_id bigint NOT NULL REFERENCES sessions ON DELETE CASCADE,
    added_at   timestamptz NOT NULL DEFAULT now(),
    UNIQUE (scope_id, session_id)
);
CREATE INDEX scope_sessions_by_session ON scope_sessions (session_id);

-- Every read of messages goes through this view, so that a tombstone counts at once.
CREATE VIEW live_messages AS
SELECT m.*, s.name AS session_name, p.name AS peer_name
FROM messages m
JOIN sessions s ON s.id = m.session_id AND s.erasure_id IS NULL
JOIN peers p ON p.id = m.peer_id AND p.erasure_id IS NULL
WHERE m.erasure_id IS NULL;
