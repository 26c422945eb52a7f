-- Generated ids are unique on a server. A restored message or belief keeps its id unless another
-- workspace has it, and then takes this one, by which later entries and repeats find it again.
CREATE FUNCTION substitute_id(workspace bigint, given text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT left(translate(encode(sha256(int8send(workspace) || decode(md5(given), 'hex')), 'base64'), '+/', 'x_'), 21)
$$;

CREATE FUNCTION restored_message(workspace bigint, given text) RETURNS bigint
LANGUAGE sql STABLE AS $$
    SELECT min(id) FILTER (WHERE workspace_id = workspace) FROM live_messages
    WHERE public_id IN (given, substitute_id(workspace, given))
$$;

CREATE FUNCTION restored_belief(workspace bigint, given text) RETURNS bigint
LANGUAGE sql STABLE AS $$
    SELECT min(id) FILTER (WHERE workspace_id = workspace) FROM beliefs
    WHERE public_id IN (given, substitute_id(workspace, given))
$$;

-- A forgotten peer or session leaves a keyed hash too, so that an older export cannot bring back
-- its metadata, its cards or what was asserted of it. A later one of the same name differs in time.
CREATE FUNCTION identity_fingerprint(workspace bigint, kind text, given text, made timestamptz) RETURNS bytea
LANGUAGE sql STABLE AS $$
    SELECT substring(sha256(hash_key || timestamptz_send(made) || convert_to(kind || '/' || given, 'UTF8')) FOR 16)
    FROM workspaces WHERE id = workspace
$$;

CREATE FUNCTION keep_identity_fingerprint() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO forgotten_fingerprints (workspace_id, fingerprint)
    SELECT NEW.workspace_id, identity_fingerprint(NEW.workspace_id, target_kind, NEW.name, NEW.created_at)
    FROM erasures WHERE id = NEW.erasure_id AND for_good
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
CREATE TRIGGER forgotten AFTER UPDATE OF erasure_id ON peers FOR EACH ROW EXECUTE FUNCTION keep_identity_fingerprint();
CREATE TRIGGER forgotten AFTER UPDATE OF erasure_id ON sessions FOR EACH ROW EXECUTE FUNCTION keep_identity_fingerprint();
