-- What was posted to the console, kept for an hour so that the page which answers it has an address.
CREATE TABLE drafts (
    id               text PRIMARY KEY,
    key_id           text NOT NULL,
    -- As in `erasures`. The workspace of an import may not exist yet.
    workspace_digest bytea NOT NULL,
    fields           text NOT NULL,
    file             bytea,
    created_at       timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX drafts_by_key ON drafts (key_id, created_at);

-- Nothing says whom a draft is about, so an erasure that someone asked for takes all of its workspace's.
CREATE FUNCTION drop_drafts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM drafts WHERE workspace_digest = NEW.workspace_digest AND created_at <= NEW.requested_at;
    RETURN NULL;
END
$$;
CREATE TRIGGER on_completion AFTER UPDATE OF completed_at ON erasures FOR EACH ROW
WHEN (NEW.actor <> 'retention' AND (NEW.for_good OR NEW.target_kind <> 'message')) EXECUTE FUNCTION drop_drafts();
