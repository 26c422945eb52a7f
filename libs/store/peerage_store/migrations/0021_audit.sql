-- Who changed or erased memory. It holds ids alone; each service adds to it through peerage_store.
CREATE TABLE audit_log (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    happened_at  timestamptz NOT NULL DEFAULT now(),
    actor        text NOT NULL,
    action       text NOT NULL,
    peer_id      bigint REFERENCES peers ON DELETE SET NULL,
    session_id   bigint REFERENCES sessions ON DELETE SET NULL,
    -- Generated ids: of beliefs, or of an erasure.
    ids          text[] NOT NULL
);
CREATE INDEX audit_log_in_order ON audit_log (workspace_id, id);
CREATE INDEX audit_log_by_ids ON audit_log USING gin (ids);
CREATE INDEX audit_log_by_peer ON audit_log (peer_id) WHERE peer_id IS NOT NULL;
CREATE INDEX audit_log_by_session ON audit_log (session_id) WHERE session_id IS NOT NULL;
