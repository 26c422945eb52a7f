-- name: get
SELECT * FROM sessions WHERE id = $session;

-- name: listing
SELECT s.* FROM sessions s WHERE s.workspace_id = $workspace AND s.erasure_id IS NULL AND /*where*/;

-- name: joined_by
s.id IN (SELECT session_id FROM memberships WHERE peer_id = $peer)

-- name: join_scopes
WITH named AS (
    INSERT INTO scopes (workspace_id, name) SELECT $workspace, unnest($scopes::text[])
    ON CONFLICT (workspace_id, name) DO UPDATE SET metadata = scopes.metadata
    RETURNING id
)
INSERT INTO scope_sessions (scope_id, session_id) SELECT id, $session FROM named ON CONFLICT DO NOTHING;
