-- name: is_member
SELECT EXISTS (
    SELECT FROM workspaces w
    JOIN sessions s ON s.workspace_id = w.id AND s.name = $session AND s.erasure_id IS NULL
    JOIN peers p ON p.workspace_id = w.id AND p.name = $peer AND p.erasure_id IS NULL
    JOIN memberships m ON (m.session_id, m.peer_id) = (s.id, coalesce(p.merged_into, p.id))
     AND m.left_at IS NULL
    WHERE w.name = $workspace AND w.erasure_id IS NULL
);

-- name: is_copy
SELECT copied_from IS NOT NULL FROM live_messages WHERE public_id = $message AND session_name = $session;
