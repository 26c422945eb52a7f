-- The ledgers that every service writes in its own transactions, through peerage_store alone.

-- One row for each kind of work on each subject. It stays when the work is done, as the cursor.
CREATE TABLE work (
    kind          text NOT NULL,
    subject       bigint NOT NULL,
    workspace_id  bigint NOT NULL,
    session_id    bigint,
    peer_id       bigint,
    -- How far the subject has been dealt with.
    cursor        bigint NOT NULL DEFAULT 0,
    -- Raised by each request for the work; done_revision is the last one met in full.
    revision      bigint NOT NULL DEFAULT 1,
    done_revision bigint NOT NULL DEFAULT 0,
    due_at        timestamptz,
    -- When the oldest unmet request was made, leaving out time spent set aside.
    opened_at     timestamptz,
    waiting       text CHECK (waiting IN ('model', 'budget', 'schedule')),
    -- Under a stream of requests, each run is followed by a longer rest, so runs take larger batches.
    rest          interval NOT NULL DEFAULT '0',
    rested_at     timestamptz,
    published_at  timestamptz,
    lease         uuid,
    lease_until   timestamptz,
    attempts      integer NOT NULL DEFAULT 0,
    last_error    text,
    completed     bigint NOT NULL DEFAULT 0,
    -- The newest writes that asked for it, as W3C traceparent values.
    traces        text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (kind, subject)
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX work_by_workspace ON work (workspace_id);
CREATE INDEX work_open ON work (workspace_id) WHERE due_at IS NOT NULL;

-- Asks for work on one subject. Requests coalesce into one row, and none shortens a backoff.
-- With `postpone`, work that is not yet due moves to the new time, as a quiet period needs.
CREATE FUNCTION request_work(
    kinds text[], about bigint, workspace bigint, session bigint, peer bigint,
    delay interval, postpone boolean, set_aside text, causes text[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO work AS w (kind, subject, workspace_id, session_id, peer_id, due_at, waiting, opened_at, traces)
    SELECT unnest(kinds), about, workspace, session, peer,
           CASE WHEN set_aside = 'model' THEN NULL ELSE now() + delay END,
           set_aside, CASE WHEN set_aside IS NULL THEN now() END, causes[1:32]
    ON CONFLICT (kind, subject) DO UPDATE SET
        revision = w.revision + 1,
        due_at = CASE
            WHEN w.attempts > 0 OR w.waiting = 'budget' THEN w.due_at
            WHEN excluded.due_at IS NULL THEN w.due_at
            WHEN postpone AND w.due_at > now() THEN greatest(excluded.due_at, w.rested_at)
            ELSE least(w.due_at, greatest(excluded.due_at, w.rested_at)) END,
        waiting = CASE
            WHEN w.waiting = 'budget' THEN w.waiting
            WHEN w.waiting IS NULL AND w.due_at IS NOT NULL THEN NULL
            ELSE excluded.waiting END,
        opened_at = coalesce(w.opened_at, excluded.opened_at),
        traces = (excluded.traces || w.traces)[1:32];
END
$$;

-- Events wait here, as serialized peerage.v1.Event, until the relay has published them.
CREATE TABLE events (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL,
    body         bytea NOT NULL
);

-- The rows that a write with a request id made, so that a retry gets the same answer.
CREATE TABLE requests (
    workspace_id bigint NOT NULL,
    request_id   text COLLATE "C" NOT NULL,
    digest       bytea NOT NULL,
    results      text[] NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, request_id)
);
CREATE INDEX requests_by_age ON requests USING brin (created_at);

-- Model tokens spent. Each service that calls a model adds to it, through peerage_store alone.
CREATE TABLE usage (
    workspace_id  bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    day           date NOT NULL,
    -- 0: spent on no one peer, or on one who has been erased.
    peer_id       bigint NOT NULL,
    task          text NOT NULL,
    model         text NOT NULL,
    calls         bigint NOT NULL,
    input_tokens  bigint NOT NULL,
    output_tokens bigint NOT NULL,
    PRIMARY KEY (workspace_id, day, peer_id, task, model)
);

CREATE FUNCTION utc_today() RETURNS date
LANGUAGE sql STABLE AS $$ SELECT (now() AT TIME ZONE 'UTC')::date $$;

-- Work that waits for budget tries again when the budget changes, whichever call changed it.
CREATE FUNCTION resume_budgeted_work() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE work SET waiting = NULL, due_at = now() WHERE workspace_id = NEW.id AND waiting = 'budget';
    RETURN NULL;
END
$$;
CREATE TRIGGER budget_changed AFTER UPDATE OF configuration ON workspaces FOR EACH ROW
WHEN (OLD.configuration->'daily_token_budget' IS DISTINCT FROM NEW.configuration->'daily_token_budget')
EXECUTE FUNCTION resume_budgeted_work();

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
