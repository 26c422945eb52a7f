-- Work that is asked for after its subject was erased is dropped at once: nothing would ever
-- remove it. The trigger runs only for a subject's first request of each kind.
CREATE FUNCTION drop_work_on_erased() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM workspaces WHERE id = NEW.workspace_id AND erasure_id IS NULL)
       OR NEW.session_id IS NOT NULL AND NOT EXISTS (SELECT FROM sessions WHERE id = NEW.session_id AND erasure_id IS NULL)
       OR NEW.peer_id IS NOT NULL AND NOT EXISTS (SELECT FROM peers WHERE id = NEW.peer_id AND erasure_id IS NULL)
    THEN
        DELETE FROM work WHERE kind = NEW.kind AND subject = NEW.subject;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER on_erased AFTER INSERT ON work FOR EACH ROW WHEN (NEW.kind NOT LIKE 'purge%')
EXECUTE FUNCTION drop_work_on_erased();

-- An inference cannot be stored on a premise that went while a model was thinking.
ALTER TABLE supports ADD FOREIGN KEY (premise_id) REFERENCES conclusions DEFERRABLE INITIALLY DEFERRED;

CREATE INDEX workspaces_with_retention ON workspaces (id) WHERE configuration ? 'retention_days';
