-- What each of a user's changes did to beliefs, so that it can be shown and undone exactly.
-- Neither table holds text.
CREATE TABLE edits (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id   text COLLATE "C" NOT NULL UNIQUE,
    -- The belief that the user named.
    belief_id   bigint NOT NULL REFERENCES beliefs ON DELETE CASCADE,
    action      text NOT NULL,
    made_at     timestamptz NOT NULL DEFAULT now(),
    -- The assertions that it made.
    derivations bigint[] NOT NULL DEFAULT '{}',
    undone      boolean NOT NULL DEFAULT false
);
CREATE INDEX edits_by_belief ON edits (belief_id);

CREATE TABLE edited_beliefs (
    edit_id   bigint NOT NULL REFERENCES edits ON DELETE CASCADE,
    belief_id bigint NOT NULL REFERENCES beliefs ON DELETE CASCADE,
    -- The columns that the edit changed, as they were. NULL if it made the belief.
    before    jsonb,
    -- 'gained', 'lost', 'pinned' or 'unpinned'. NULL if no reader would notice.
    effect    text,
    PRIMARY KEY (edit_id, belief_id)
);
CREATE INDEX edited_beliefs_by_belief ON edited_beliefs (belief_id);

-- A trigger sees every statement of the edit's transaction, whichever code runs it.
CREATE FUNCTION note_edited_belief() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO edited_beliefs (edit_id, belief_id, before)
    VALUES (current_setting('peerage.edit')::bigint, NEW.id, CASE WHEN TG_OP = 'UPDATE' THEN to_jsonb(OLD) END)
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;

CREATE TRIGGER on_edit AFTER INSERT OR UPDATE ON beliefs
FOR EACH ROW WHEN (current_setting('peerage.edit', true) <> '') EXECUTE FUNCTION note_edited_belief();

-- The entry came with an export, and was not made on this server.
ALTER TABLE audit_log ADD COLUMN restored boolean NOT NULL DEFAULT false;
