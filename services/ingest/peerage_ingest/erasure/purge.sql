-- name: wait_for_row_locks
-- A write that read the target before its tombstone holds a lock on the target's row.
SELECT (SELECT count(*) FROM (SELECT FROM peers WHERE $kind = 'peer' AND id = $target FOR UPDATE) peer),
       (SELECT count(*) FROM (SELECT FROM workspaces WHERE $kind = 'workspace' AND id = $target FOR UPDATE) workspace);

-- name: sessions_concerned
SELECT session_id FROM memberships WHERE $kind = 'peer' AND peer_id = $target
UNION
SELECT id FROM sessions WHERE $kind = 'workspace' AND workspace_id = $target;

-- name: delete_messages
WITH gone AS (
    DELETE FROM messages WHERE id = ANY(ARRAY(SELECT * FROM erased_messages($erasure) LIMIT $limit)) RETURNING id
)
UPDATE erasures SET message_count = message_count + (SELECT count(*) FROM gone) WHERE id = $erasure
RETURNING (SELECT count(*) FROM gone);

-- name: drop_witness
UPDATE messages SET witnesses = array_remove(witnesses, $peer), audience = array_remove(audience, $peer)
WHERE id = ANY(ARRAY(
    SELECT m.id
    FROM (SELECT DISTINCT session_id FROM memberships WHERE peer_id = $peer AND session_id >= $from_session ORDER BY 1) stay,
    LATERAL (SELECT id FROM messages WHERE session_id = stay.session_id AND $peer = ANY(witnesses) LIMIT $limit) m
    ORDER BY stay.session_id LIMIT $limit
))
RETURNING session_id;

-- name: has_earlier_erasure
-- An earlier erasure may hold copies that this one would otherwise have taken.
SELECT EXISTS (
    SELECT FROM erasures e
    WHERE e.workspace_id = $workspace AND e.completed_at IS NULL AND e.id < $erasure
      AND (e.target_kind = 'session' OR EXISTS (SELECT FROM messages WHERE erasure_id = e.id))
);

-- name: delete_target
WITH session AS (DELETE FROM sessions WHERE $kind = 'session' AND id = $target),
     peer AS (DELETE FROM peers WHERE $kind = 'peer' AND id = $target)
DELETE FROM workspaces WHERE $kind = 'workspace' AND id = $target;

-- name: complete
UPDATE erasures SET completed_at = now() WHERE id = $erasure;

-- name: blank_receipts
-- Receipts outlive their workspace, but must keep nothing about its contents.
UPDATE erasures SET target_name = NULL, said_at = NULL, request_digest = NULL
WHERE workspace_id = $workspace AND target_kind <> 'workspace';

-- name: drop_requests
DELETE FROM requests WHERE workspace_id = $workspace;
