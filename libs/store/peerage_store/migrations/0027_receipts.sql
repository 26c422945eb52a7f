-- What a receipt says of its target, and the corrections that an erasure takes with it.
ALTER TABLE erasures
    -- A message's public id, or the id of a peer or session that the caller chose to keep.
    ADD COLUMN target_name      text,
    -- Of one message. They are keys, so the receipt stops naming a session or peer that is erased.
    ADD COLUMN said_in          bigint,
    ADD COLUMN said_by          bigint,
    ADD COLUMN said_at          timestamptz,
    ADD COLUMN held_count       bigint NOT NULL DEFAULT 0,
    ADD COLUMN correction_count bigint NOT NULL DEFAULT 0,
    -- The derivations of those corrections.
    ADD COLUMN corrections      bigint[] NOT NULL DEFAULT '{}',
    -- Not in `requests`, because the erasure of a workspace can be retried too.
    ADD COLUMN request_digest   bytea;
CREATE INDEX erasures_in_order ON erasures (workspace_id, id);
CREATE INDEX erasures_by_request ON erasures (request_digest) WHERE request_digest IS NOT NULL;
CREATE INDEX erasures_of_corrections ON erasures (workspace_id) WHERE corrections <> '{}';

-- As in 0005, and the corrections.
CREATE OR REPLACE FUNCTION erased_derivations(erasure bigint) RETURNS SETOF bigint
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
    UNION ALL
    SELECT d.id FROM erasures e JOIN derivations d ON d.id = ANY(e.corrections) WHERE e.id = erasure
$$;

-- As in 0005, and a correction falls as soon as an erasure names it.
CREATE OR REPLACE FUNCTION derivation_stands(derivation bigint, observer bigint, trail bigint[] DEFAULT '{}') RETURNS boolean
LANGUAGE plpgsql STABLE COST 1000 SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM derivations d JOIN sessions s ON s.id = d.session_ids[1]
        WHERE d.id = derivation AND d.asserted AND s.erasure_id IS NOT NULL
    ) AND NOT EXISTS (
        SELECT FROM derivations d JOIN erasures e ON e.completed_at IS NULL AND d.id = ANY(e.corrections)
        WHERE d.id = derivation AND d.asserted
    ) AND NOT EXISTS (
        SELECT FROM supports s
        WHERE s.derivation_id = derivation AND NOT CASE
            WHEN s.premise_id IS NULL THEN EXISTS (SELECT FROM live_messages WHERE id = s.message_id OFFSET 0)
            ELSE s.premise_id <> ALL(trail) AND still_supported(s.premise_id, observer, trail) END
    );
END
$$;
