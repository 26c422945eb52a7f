-- What was erased, and what goes with it. Ingest alone writes these tables, apart from the counts.

-- It outlives its workspace, as the receipt, so it knows the workspace by a hash of the name.
CREATE TABLE erasures (
    id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id        text NOT NULL UNIQUE,
    workspace_id     bigint NOT NULL,
    workspace_digest bytea NOT NULL,
    target_kind      text NOT NULL CHECK (target_kind IN ('message', 'session', 'peer', 'workspace')),
    target_id        bigint NOT NULL,
    -- It also takes copies, and leaves fingerprints that block a replay.
    for_good         boolean NOT NULL,
    actor            text NOT NULL,
    requested_at     timestamptz NOT NULL DEFAULT now(),
    completed_at     timestamptz,
    message_count    bigint NOT NULL DEFAULT 0,
    conclusion_count bigint NOT NULL DEFAULT 0,
    summary_count    bigint NOT NULL DEFAULT 0
);
CREATE INDEX erasures_open ON erasures (workspace_id) WHERE completed_at IS NULL;

CREATE TABLE forgotten_fingerprints (
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    fingerprint  bytea NOT NULL,
    PRIMARY KEY (workspace_id, fingerprint)
);

-- A forgotten peer or session leaves a keyed hash too, so that an older export cannot bring back
-- its metadata, its cards or what was asserted of it. A later one of the same name differs in time.
CREATE FUNCTION identity_fingerprint(workspace bigint, kind text, given text, made timestamptz) RETURNS bytea
LANGUAGE sql STABLE AS $$
    SELECT substring(sha256(hash_key || timestamptz_send(made) || convert_to(kind || '/' || given, 'UTF8')) FOR 16)
    FROM workspaces WHERE id = workspace
$$;

-- Other sources than an export do not say when a peer or a session was made. For them, a second
-- hash is of the id alone.
CREATE FUNCTION keep_identity_fingerprint() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO forgotten_fingerprints (workspace_id, fingerprint)
    SELECT NEW.workspace_id, identity_fingerprint(NEW.workspace_id, target_kind, NEW.name, made)
    FROM erasures, unnest(ARRAY[NEW.created_at, '-infinity']) made WHERE id = NEW.erasure_id AND for_good
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
CREATE TRIGGER forgotten AFTER UPDATE OF erasure_id ON peers FOR EACH ROW EXECUTE FUNCTION keep_identity_fingerprint();
CREATE TRIGGER forgotten AFTER UPDATE OF erasure_id ON sessions FOR EACH ROW EXECUTE FUNCTION keep_identity_fingerprint();

-- The messages that an erasure takes: those marked one by one, and all of its target's.
CREATE FUNCTION erased_messages(erasure bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT id FROM messages WHERE erasure_id = erasure
    UNION ALL
    SELECT m.id FROM erasures e JOIN messages m ON m.session_id = e.target_id
    WHERE e.id = erasure AND e.target_kind = 'session'
    UNION ALL
    SELECT m.id FROM erasures e JOIN messages m ON m.peer_id = e.target_id
    WHERE e.id = erasure AND e.target_kind = 'peer'
    UNION ALL
    SELECT m.id FROM erasures e
    JOIN sessions s ON s.workspace_id = e.target_id JOIN messages m ON m.session_id = s.id
    WHERE e.id = erasure AND e.target_kind = 'workspace'
$$;

-- The derivations that an erasure takes directly.
CREATE FUNCTION erased_derivations(erasure bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT s.derivation_id FROM erased_messages(erasure) m JOIN supports s ON s.message_id = m
    UNION ALL
    SELECT d.id FROM erasures e JOIN derivations d ON d.asserted AND d.session_ids[1] = e.target_id
    WHERE e.id = erasure AND e.target_kind = 'session'
    UNION ALL
    SELECT d.id FROM erasures e
    JOIN conclusions c ON c.observed_id = e.target_id JOIN derivations d ON d.conclusion_id = c.id
    WHERE e.id = erasure AND e.target_kind = 'peer'
    UNION ALL
    SELECT d.id FROM erasures e
    JOIN beliefs b ON b.observer_id = e.target_id
    JOIN derivations d ON d.conclusion_id = b.conclusion_id AND d.audience = ARRAY[e.target_id]
    WHERE e.id = erasure AND e.target_kind = 'peer'
    UNION ALL
    SELECT d.id FROM erasures e JOIN peers p ON p.workspace_id = e.target_id
    JOIN conclusions c ON c.observed_id = p.id JOIN derivations d ON d.conclusion_id = c.id
    WHERE e.id = erasure AND e.target_kind = 'workspace'
$$;

-- Whether nothing that a derivation rests on has been erased. `trail` holds the conclusions that
-- are being checked above it, so that a circle of premises supports nothing.
CREATE FUNCTION derivation_stands(derivation bigint, observer bigint, trail bigint[] DEFAULT '{}') RETURNS boolean
LANGUAGE plpgsql STABLE COST 1000 SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM derivations d JOIN sessions s ON s.id = d.session_ids[1]
        WHERE d.id = derivation AND d.asserted AND s.erasure_id IS NOT NULL
    ) AND NOT EXISTS (
        SELECT FROM supports s
        WHERE s.derivation_id = derivation AND NOT CASE
            WHEN s.premise_id IS NULL THEN EXISTS (SELECT FROM live_messages WHERE id = s.message_id OFFSET 0)
            ELSE s.premise_id <> ALL(trail) AND still_supported(s.premise_id, observer, trail) END
    );
END
$$;

-- What reads ask of each belief while a purge is under way. Its cost follows the belief's own
-- support, and not the size of the erasure.
CREATE FUNCTION still_supported(conclusion bigint, observer bigint, trail bigint[] DEFAULT '{}') RETURNS boolean
LANGUAGE plpgsql STABLE COST 2000 SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM conclusions c
        JOIN peers observed ON observed.id = c.observed_id AND observed.erasure_id IS NULL
        WHERE c.id = conclusion
    ) AND EXISTS (
        SELECT FROM derivations d
        WHERE d.conclusion_id = conclusion AND observer = ANY(d.audience)
          AND derivation_stands(d.id, observer, trail || conclusion)
    );
END
$$;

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
