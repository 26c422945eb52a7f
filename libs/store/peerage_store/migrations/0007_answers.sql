-- What was asked and answered. The dialectic alone writes these tables.

-- An entry is found only by a hash of its evidence, freshly read, so it cannot outlive its inputs.
CREATE TABLE cached_answers (
    workspace_id    bigint NOT NULL,
    -- A keyed hash of the question and of the evidence that was first retrieved for it.
    key             bytea NOT NULL,
    -- The same hash once the answer's tool calls had added their evidence.
    evidence_digest bytea NOT NULL,
    -- A peerage.v1.Answer whose evidence holds only numbers.
    answer          bytea NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, key)
);

CREATE TABLE standing_questions (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL,
    name         text NOT NULL,
    -- A peerage.v1.StandingQuestion, and the peers and session that it names.
    definition   bytea NOT NULL,
    peer_ids     bigint[] NOT NULL,
    session_id   bigint,
    next_run_at  timestamptz,
    last_run_at  timestamptz,
    created_at   timestamptz NOT NULL DEFAULT now(),
    UNIQUE (workspace_id, name)
);

-- A question answered in the background, for a caller or for a standing question.
CREATE TABLE answers (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id    text COLLATE "C" NOT NULL UNIQUE,
    workspace_id bigint NOT NULL,
    question_id  bigint REFERENCES standing_questions ON DELETE CASCADE,
    -- A peerage.v1.ChatRequest and a peerage.v1.Answer.
    request      bytea NOT NULL,
    answer       bytea,
    error        text NOT NULL DEFAULT '',
    observed_id  bigint,
    -- Its inputs. Messages and beliefs go by their public ids.
    peer_ids     bigint[] NOT NULL,
    session_id   bigint,
    message_ids  text[] COLLATE "C" NOT NULL DEFAULT '{}',
    belief_ids   text[] COLLATE "C" NOT NULL DEFAULT '{}',
    -- When its standing question ran before.
    since        timestamptz,
    created_at   timestamptz NOT NULL DEFAULT now(),
    completed_at timestamptz
);
CREATE INDEX answers_by_workspace ON answers (workspace_id, id);
CREATE INDEX answers_by_question ON answers (question_id, observed_id, id);

-- A row of work goes with its subject, however that is deleted.
CREATE FUNCTION drop_own_work() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM work WHERE kind = TG_ARGV[0] AND subject = OLD.id;
    RETURN NULL;
END
$$;
CREATE TRIGGER drop_work AFTER DELETE ON answers
    FOR EACH ROW EXECUTE FUNCTION drop_own_work('answer');
CREATE TRIGGER drop_work AFTER DELETE ON standing_questions
    FOR EACH ROW EXECUTE FUNCTION drop_own_work('standing_question');
