-- name: workspace
-- Only for a workspace with no sessions: a retention period or a new key must not affect existing records.
UPDATE workspaces w SET metadata = $metadata::jsonb || w.metadata, configuration = $configuration::jsonb || w.configuration,
                        created_at = $created_at, revision = revision + 1,
                        hash_key = CASE WHEN EXISTS (SELECT FROM forgotten_fingerprints WHERE workspace_id = w.id)
                                        THEN hash_key ELSE coalesce($hash_key, hash_key) END
WHERE id = $workspace AND created_at <> $created_at AND NOT EXISTS (SELECT FROM sessions WHERE workspace_id = w.id)
RETURNING true;

-- name: forgotten
INSERT INTO forgotten_fingerprints (workspace_id, fingerprint) VALUES ($workspace, $fingerprint)
ON CONFLICT DO NOTHING RETURNING true;

-- name: peer
WITH made AS (
    INSERT INTO peers (workspace_id, name, metadata, configuration, created_at, aliases)
    VALUES ($workspace, $name, $metadata, $configuration, $created_at, ARRAY(
        SELECT alias FROM unnest($aliases::text[]) alias
        WHERE NOT EXISTS (SELECT FROM peers WHERE workspace_id = $workspace AND name = alias AND erasure_id IS NULL)
    ))
    ON CONFLICT DO NOTHING RETURNING *
), aliases AS (
    INSERT INTO peers (workspace_id, name, created_at, merged_into)
    SELECT workspace_id, unnest(aliases), created_at, id FROM made
), profile AS (
    INSERT INTO peer_profiles (peer_id, role, display_name)
    SELECT id, $role::text, $display_name::text FROM made WHERE $role <> '' OR $display_name <> ''
)
SELECT true FROM made;

-- name: new_session
INSERT INTO sessions (workspace_id, name, metadata, configuration, created_at, last_position)
VALUES ($workspace, $name, $metadata, $configuration, $created_at, $last_position)
ON CONFLICT DO NOTHING RETURNING id;

-- name: same_session
-- An empty session of the same name is taken over.
UPDATE sessions SET last_position = greatest(last_position, $last_position), created_at = $created_at, revision = revision + 1
WHERE workspace_id = $workspace AND name = $name AND erasure_id IS NULL
  AND (created_at = $created_at OR NOT EXISTS (SELECT FROM messages WHERE session_id = sessions.id))
RETURNING id;

-- name: members
SELECT DISTINCT peer_id FROM memberships WHERE session_id = $session;

-- name: membership
INSERT INTO memberships (session_id, peer_id, observe_me, observe_others, joined_at, left_at)
VALUES ($session, $peer, $observe_me, $observe_others, $joined_at, $left_at) ON CONFLICT DO NOTHING;

-- name: lock_sessions
SELECT id, last_position FROM sessions WHERE id = ANY($sessions) ORDER BY id FOR NO KEY UPDATE;

-- name: names
SELECT id, name || aliases FROM peers WHERE id = ANY($peers);

-- name: still_forgotten
SELECT fingerprint FROM forgotten_fingerprints WHERE workspace_id = $workspace AND fingerprint = ANY($fingerprints);

-- name: messages_at
SELECT session_id, position, fingerprint
FROM unnest($sessions::bigint[], $positions::bigint[]) AS place (session_id, position) JOIN messages USING (session_id, position);

-- name: sessions_to_reindex
-- The sessions in which a message is inserted before one that may already be indexed.
SELECT session, min(position) FROM unnest($sessions::bigint[], $positions::bigint[]) AS place (session, position)
WHERE EXISTS (SELECT FROM messages m WHERE m.session_id = place.session AND m.position > place.position) GROUP BY 1;

-- name: messages
INSERT INTO messages (public_id, workspace_id, session_id, position, peer_id, content, token_count, metadata,
                      configuration, created_at, utc_offset_minutes, witnesses, audience, fingerprint, tool,
                      from_document)
SELECT CASE WHEN (SELECT true FROM messages WHERE public_id = m.id) THEN substitute_id($workspace, m.id) ELSE m.id END,
       $workspace, session, position, author, content, tokens, metadata::jsonb, configuration::jsonb, time, minutes,
       witnesses, audience, decode(fingerprint, 'hex'), tool::jsonb, from_document
FROM jsonb_to_recordset($rows) AS m (
    id text, session bigint, position bigint, author bigint, content text, tokens integer, metadata text,
    configuration text, time timestamptz, minutes smallint, witnesses bigint[], audience bigint[], fingerprint text,
    tool text, from_document boolean
);

-- name: set_original
UPDATE messages SET copied_from = restored_message($workspace, $original) WHERE id = restored_message($workspace, $copy);

-- name: scope
INSERT INTO scopes (workspace_id, name, metadata, created_at) VALUES ($workspace, $name, $metadata, $created_at)
ON CONFLICT DO NOTHING RETURNING true;

-- name: scope_key
SELECT id FROM scopes WHERE workspace_id = $workspace AND name = $name;

-- name: scoped_session
INSERT INTO scope_sessions (scope_id, session_id, added_at) VALUES ($scope, $session, $added_at)
ON CONFLICT DO NOTHING RETURNING true;

-- name: was_forgotten
SELECT EXISTS (
    SELECT FROM forgotten_fingerprints
    WHERE workspace_id = $workspace AND fingerprint = identity_fingerprint($workspace, $kind, $name, $created_at)
);

-- name: id_was_forgotten
SELECT EXISTS (
    SELECT FROM forgotten_fingerprints
    WHERE workspace_id = $workspace AND fingerprint = identity_fingerprint($workspace, $kind, $name, '-infinity')
);
