-- name: emit
INSERT INTO events (workspace_id, body) SELECT $workspace, unnest($bodies::bytea[]);

-- name: take
DELETE FROM events
WHERE id IN (SELECT id FROM events ORDER BY id LIMIT $limit FOR UPDATE SKIP LOCKED)
RETURNING id, workspace_id, body;

-- name: containing_name
SELECT e.id, e.body, named.name FROM events e JOIN (
    SELECT name FROM sessions WHERE $kind = 'session' AND id = $target
    UNION ALL
    SELECT name FROM peers WHERE $kind = 'peer' AND (id = $target OR merged_into = $target)
    UNION ALL
    SELECT name FROM workspaces WHERE $kind = 'workspace' AND id = $target
) named ON position(convert_to(named.name, 'UTF8') IN e.body) > 0
WHERE e.workspace_id = $workspace;

-- name: delete
DELETE FROM events WHERE id = ANY($ids);
