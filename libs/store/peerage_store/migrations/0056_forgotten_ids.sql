-- Other sources than an export do not say when a peer or a session was made. For them, a second
-- hash is of the id alone.
CREATE OR REPLACE FUNCTION keep_identity_fingerprint() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO forgotten_fingerprints (workspace_id, fingerprint)
    SELECT NEW.workspace_id, identity_fingerprint(NEW.workspace_id, target_kind, NEW.name, made)
    FROM erasures, unnest(ARRAY[NEW.created_at, '-infinity']) made WHERE id = NEW.erasure_id AND for_good
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
