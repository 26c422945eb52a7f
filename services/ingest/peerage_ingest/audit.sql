-- name: listing
SELECT a.id, a.happened_at, a.actor, a.action, a.ids, p.name AS peer_name, s.name AS session_name
FROM audit_log a
LEFT JOIN peers p ON p.id = a.peer_id AND p.erasure_id IS NULL
LEFT JOIN sessions s ON s.id = a.session_id AND s.erasure_id IS NULL
WHERE a.workspace_id = $workspace AND NOT a.restored
  AND ($action = '' OR a.action = $action)
  AND ($actor = '' OR a.actor = $actor)
  AND ($peer::bigint IS NULL OR coalesce(p.merged_into, p.id) = $peer);
