-- What is made from beliefs and messages, and how far that has got. The deriver alone writes these tables.

-- The lines that a user put on a card. The rest of a card is read from beliefs.
CREATE TABLE cards (
    workspace_id bigint NOT NULL,
    observer_id  bigint NOT NULL,
    observed_id  bigint NOT NULL,
    lines        text[] NOT NULL,
    set_at       timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (observer_id, observed_id)
);

-- The value of a card slot. It is deleted with the belief that it was read from.
CREATE TABLE card_fields (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    observer_id bigint NOT NULL,
    observed_id bigint NOT NULL,
    name        text NOT NULL,
    type        text NOT NULL,
    -- A list has one row for each of its items, so each item has its own support.
    value       jsonb NOT NULL,
    belief_id   bigint NOT NULL REFERENCES beliefs ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX card_fields_by_pair ON card_fields (observer_id, observed_id);
CREATE INDEX card_fields_by_belief ON card_fields (belief_id);

-- A summary's inputs are all of its session's messages up to last_position.
CREATE TABLE summaries (
    session_id      bigint NOT NULL,
    long            boolean NOT NULL,
    last_position   bigint NOT NULL,
    workspace_id    bigint NOT NULL,
    last_message_id text NOT NULL,
    last_said_at    timestamptz NOT NULL,
    content         text NOT NULL,
    token_count     integer NOT NULL,
    model           text NOT NULL,
    -- The peers who were present for every input.
    witnesses       bigint[] NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    structured      boolean NOT NULL DEFAULT false,
    PRIMARY KEY (session_id, long, last_position)
);

-- The conclusions that have gained a holder and are yet to be compared with the rest. A cursor
-- over conclusion ids would miss an old wording that a new observer has just heard.
CREATE TABLE unreconciled (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    observed_id   bigint NOT NULL,
    conclusion_id bigint NOT NULL UNIQUE REFERENCES conclusions ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX unreconciled_in_order ON unreconciled (observed_id, id);

-- How far an observer's memory of a peer has been dreamed about, and what has been asked for.
CREATE TABLE dreams (
    observed_id     bigint NOT NULL REFERENCES peers ON DELETE CASCADE,
    observer_id     bigint NOT NULL REFERENCES peers ON DELETE CASCADE,
    -- The last belief that a dream has had the chance to read.
    dreamed_through bigint NOT NULL DEFAULT 0,
    -- A digest of the conclusion ids and the slots that the card was last chosen from.
    card_inputs     bytea,
    asked           text CHECK (asked IN ('full', 'card')),
    -- Raised by each request, so that one which arrives during a dream is not lost.
    asked_revision  bigint NOT NULL DEFAULT 0,
    session_id      bigint,
    PRIMARY KEY (observed_id, observer_id)
);
CREATE INDEX dreams_by_observer ON dreams (observer_id);

-- How many of a model's conclusions were refused for want of support in the messages.
CREATE TABLE ungrounded_counts (
    workspace_id bigint PRIMARY KEY,
    count        bigint NOT NULL
);

-- Which upload each entry of a memory file was learned from, so that a later upload adds nothing.
-- The digest is keyed, and goes with its message.
CREATE TABLE file_entries (
    digest     bytea NOT NULL,
    message_id bigint NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (digest, message_id)
);
CREATE INDEX file_entries_by_message ON file_entries (message_id);

-- How like a belief was to the closest one that its observer already held; -1 if there was none.
-- Reconciling finds it anyway, and a dream reads the least familiar first.
CREATE TABLE familiarity (
    belief_id  bigint PRIMARY KEY REFERENCES beliefs ON DELETE CASCADE,
    similarity real NOT NULL
);
