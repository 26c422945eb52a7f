-- What the queue needs to get past an item that always fails, and to find due work by index.
-- Version 0.1.0 neither reads nor resets the new columns. See libs/queue.

ALTER TABLE work
    -- Runs in a row whose result was refused, because what they had read changed meanwhile.
    ADD COLUMN stale_runs integer NOT NULL DEFAULT 0,
    -- How far the search for a failing item has come. It holds ids, and counts only while attempts > 0.
    ADD COLUMN search     jsonb,
    -- How often the batch has been halved, because it fails although none of its items does.
    ADD COLUMN halvings   smallint NOT NULL DEFAULT 0;

-- Messages and conclusions that one kind of work passes over. Each row has one of the two.
CREATE TABLE set_aside (
    workspace_id  bigint NOT NULL,
    kind          text NOT NULL,
    message_id    bigint REFERENCES messages ON DELETE CASCADE,
    conclusion_id bigint REFERENCES conclusions ON DELETE CASCADE ON UPDATE CASCADE,
    cause         text NOT NULL,
    set_aside_at  timestamptz NOT NULL DEFAULT now(),
    CHECK (num_nonnulls(message_id, conclusion_id) = 1),
    UNIQUE (message_id, kind),
    UNIQUE (conclusion_id, kind)
);
CREATE INDEX set_aside_by_workspace ON set_aside (workspace_id);

-- The running processes that have a chat model, and the kinds of work that they have one for.
CREATE TABLE model_runners (
    id          uuid PRIMARY KEY,
    kinds       text[] NOT NULL,
    alive_until timestamptz NOT NULL
);

CREATE INDEX CONCURRENTLY work_in_turn ON work (kind, workspace_id, due_at, subject)
WHERE due_at IS NOT NULL AND lease IS NULL AND (waiting IS NULL OR kind = 'deliver_webhook');

CREATE INDEX CONCURRENTLY work_leased ON work (kind, workspace_id) WHERE lease IS NOT NULL;

CREATE INDEX CONCURRENTLY work_parked_until ON work (due_at)
WHERE due_at IS NOT NULL AND waiting IS NOT NULL AND kind <> 'deliver_webhook';

CREATE INDEX CONCURRENTLY work_parked_for_model ON work (kind, workspace_id) WHERE waiting = 'model';
