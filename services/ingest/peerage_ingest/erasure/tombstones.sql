-- name: open
INSERT INTO erasures (public_id, workspace_id, workspace_digest, target_kind, target_id, for_good, actor,
                      request_digest, held_count, target_name, said_in, said_by, said_at)
SELECT $public_id, $workspace, $digest, $kind, $target, $for_good, $actor,
       $request, $held, coalesce(m.public_id, $name), m.session_id, m.peer_id, m.created_at
FROM (SELECT) one LEFT JOIN messages m ON m.id = $message
RETURNING id, public_id, for_good, actor, held_count;

-- name: count
SELECT count(*) FROM (/*listing*/) b;

-- name: about_others
b.observed_id <> b.observer_id

-- name: mark_message
UPDATE messages SET erasure_id = $erasure WHERE id = ANY($targets) AND erasure_id IS NULL RETURNING true;

-- name: mark_session
UPDATE sessions SET erasure_id = $erasure WHERE id = ANY($targets) AND erasure_id IS NULL RETURNING true;

-- name: mark_peer
UPDATE peers SET erasure_id = $erasure
WHERE erasure_id IS NULL AND (id = ANY($targets) AND merged_into IS NULL OR merged_into = ANY($targets))
RETURNING true;

-- name: mark_workspace
UPDATE workspaces SET erasure_id = $erasure WHERE id = ANY($targets) AND erasure_id IS NULL RETURNING true;

-- name: mark_copies
-- Erasing a message also erases its original and every clone. Erasing a session erases the clones of messages
-- first written in it. A peer's clones are already that peer's messages.
WITH originals AS (
    SELECT CASE WHEN e.target_kind = 'message' THEN coalesce(m.copied_from, m.id) ELSE m.id END AS id
    FROM erasures e, erased_messages(e.id) erased JOIN messages m ON m.id = erased
    WHERE e.id = $erasure AND e.target_kind <> 'peer'
)
UPDATE messages SET erasure_id = $erasure
WHERE erasure_id IS NULL AND id IN (
    SELECT copy.id FROM originals JOIN messages copy ON copy.copied_from = originals.id
    UNION ALL
    SELECT originals.id FROM originals, erasures e WHERE e.id = $erasure AND e.target_kind = 'message'
);

-- name: keep_fingerprints
-- Rows are inserted in a fixed order, so that two erasures cannot deadlock.
INSERT INTO forgotten_fingerprints (workspace_id, fingerprint)
SELECT w.id, m.fingerprint
FROM erasures e JOIN workspaces w ON w.id = e.workspace_id,
LATERAL (SELECT erased_messages(e.id) UNION ALL SELECT unnest($unmarked::bigint[])) taken (id)
JOIN messages m ON m.id = taken.id
WHERE e.id = $erasure AND e.for_good AND e.target_kind <> 'workspace'
ORDER BY m.fingerprint
ON CONFLICT DO NOTHING;

-- name: keep_resent_fingerprints
-- A document's pieces and a conversation's turns are sent again without their times. This hash takes
-- the session's time instead, so it is of no use in another session, or once that one is erased.
INSERT INTO forgotten_fingerprints (workspace_id, fingerprint)
SELECT m.workspace_id, identity_fingerprint(m.workspace_id, 'message', m.content, s.created_at)
FROM messages m JOIN sessions s ON s.id = m.session_id
WHERE m.erasure_id = $erasure AND m.metadata ?| ARRAY['peerage_turn', 'peerage_reply_to']
UNION
SELECT s.workspace_id, identity_fingerprint(s.workspace_id, 'message', passage.content, s.created_at)
FROM unnest($sessions::bigint[], $passages::text[]) AS passage (session_id, content)
JOIN sessions s ON s.id = passage.session_id
ON CONFLICT DO NOTHING;

-- name: erased_pieces
SELECT m.session_id, m.content FROM messages m JOIN sessions s ON s.id = m.session_id
WHERE m.erasure_id = $erasure AND m.from_document AND starts_with(s.name, 'document:');

-- name: raise_epoch
UPDATE workspaces SET erasure_epoch = erasure_epoch + 1, revision = revision + 1 WHERE id = $workspace;

-- name: corrected
-- The beliefs that a user has corrected, and that no erasure is taking yet.
WITH corrected AS MATERIALIZED (
    SELECT id, conclusion_id, observer_id FROM beliefs
    WHERE workspace_id = $workspace AND replaced_by IS NOT NULL AND retracted_at = replaced_at
    UNION
    SELECT b.id, b.conclusion_id, b.observer_id FROM edits e JOIN beliefs b ON b.id = e.belief_id
    WHERE e.action = 'correct' AND b.workspace_id = $workspace
)
SELECT id FROM corrected WHERE still_supported(conclusion_id, observer_id);

-- name: take_corrections
-- Adds to the erasure the corrections of beliefs that it erases. Returns one belief for each conclusion.
WITH fallen AS MATERIALIZED (
    SELECT * FROM beliefs WHERE id = ANY($corrected) AND NOT still_supported(conclusion_id, observer_id)
), successors (id) AS (
    SELECT replaced_by FROM fallen WHERE retracted_at = replaced_at
    UNION
    -- Restoring the old wording unlinks its correction, whose words stay in the history.
    SELECT b.id FROM fallen JOIN edits e ON e.belief_id = fallen.id AND e.action = 'correct'
    JOIN derivations d ON d.id = ANY(e.derivations)
    JOIN beliefs b ON b.conclusion_id = d.conclusion_id AND b.observer_id = ANY(d.audience) AND b.retracted_at IS NOT NULL
), found AS MATERIALIZED (
    SELECT b.conclusion_id, b.id, b.public_id, d.id AS derivation
    FROM successors JOIN beliefs b USING (id)
    JOIN peers observer ON observer.id = b.observer_id AND observer.erasure_id IS NULL
    JOIN conclusions c ON c.id = b.conclusion_id AND c.origin = 'user'
    JOIN derivations d ON d.conclusion_id = c.id AND d.asserted AND b.observer_id = ANY(d.audience)
    WHERE still_supported(b.conclusion_id, b.observer_id) AND derivation_stands(d.id, b.observer_id)
), noted AS (
    UPDATE erasures SET corrections = corrections || ARRAY(SELECT DISTINCT derivation FROM found),
                        correction_count = correction_count + (SELECT count(DISTINCT conclusion_id) FROM found)
    WHERE id = $erasure
)
SELECT DISTINCT ON (conclusion_id) public_id FROM found ORDER BY conclusion_id, id;
