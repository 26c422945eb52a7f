-- name: delete_messages
WITH gone AS (
    DELETE FROM messages WHERE id = ANY(ARRAY(SELECT * FROM erased_messages($erasure) LIMIT $limit)) RETURNING id
)
UPDATE erasures SET message_count = message_count + (SELECT count(*) FROM gone) WHERE id = $erasure
RETURNING (SELECT count(*) FROM gone);

-- name: delete_target
WITH session AS (DELETE FROM sessions WHERE $kind = 'session' AND id = $target),
     peer AS (DELETE FROM peers WHERE $kind = 'peer' AND id = $target)
DELETE FROM workspaces WHERE $kind = 'workspace' AND id = $target;

-- name: complete
UPDATE erasures SET completed_at = now() WHERE id = $erasure;
