-- name: lock_original
SELECT last_position FROM sessions WHERE id = $session FOR NO KEY UPDATE;

-- name: by_name
SELECT * FROM sessions WHERE workspace_id = $workspace AND name = $name AND erasure_id IS NULL;

-- name: copy
-- The copies have no audience: what they say was learned from the originals.
WITH copy AS (
    INSERT INTO sessions (workspace_id, name, metadata, configuration, last_position)
    SELECT workspace_id, $name, metadata, configuration, $through FROM sessions WHERE id = $session
    RETURNING *
), members AS (
    INSERT INTO memberships (session_id, peer_id, observe_me, observe_others, joined_at, left_at)
    SELECT copy.id, peer_id, observe_me, observe_others, joined_at, left_at
    FROM copy, memberships m WHERE m.session_id = $session ORDER BY m.id
), turns AS (
    INSERT INTO messages (public_id, workspace_id, session_id, position, peer_id, content, token_count, metadata,
                          configuration, created_at, utc_offset_minutes, witnesses, audience, fingerprint, tool,
                          from_document, copied_from)
    SELECT left(translate(encode(sha256(uuid_send(gen_random_uuid())), 'base64'), '+/', 'x_'), 21),
           m.workspace_id, copy.id, m.position, m.peer_id, m.content, m.token_count, m.metadata, m.configuration,
           m.created_at, m.utc_offset_minutes, m.witnesses, '{}', m.fingerprint, m.tool,
           m.from_document, coalesce(m.copied_from, m.id)
    FROM copy, live_turns m WHERE m.session_id = $session AND m.position <= $through ORDER BY m.position
)
SELECT * FROM copy;
