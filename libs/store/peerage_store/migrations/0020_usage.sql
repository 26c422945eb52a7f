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
