-- The deriver alone writes these tables.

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
