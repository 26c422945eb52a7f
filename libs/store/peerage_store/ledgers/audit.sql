-- name: record
INSERT INTO audit_log (workspace_id, actor, action, peer_id, session_id, ids)
VALUES ($workspace, $actor, $action, $peer, $session, $ids);
