-- name: hooked_workspaces
SELECT DISTINCT workspace_id FROM webhooks WHERE workspace_id = ANY($workspaces);

-- name: queue_deliveries
-- An event that names something erased since is dropped.
WITH queued AS (
    INSERT INTO deliveries (webhook_id, type, event, session_id, observer_id, observed_id)
    SELECT h.id, e.type, e.body, s.id, observer.id, observed.id
    FROM unnest($types::text[], $bodies::bytea[], $sessions::text[], $observers::text[], $observeds::text[])
         WITH ORDINALITY AS e (type, body, session, observer, observed, place)
    JOIN webhooks h ON h.workspace_id = $workspace
     AND (h.types = '{}' OR e.type = ANY(h.types) OR e.type = 'test.event')
    LEFT JOIN sessions s
      ON (s.workspace_id, s.name) = ($workspace, e.session) AND s.erasure_id IS NULL
    LEFT JOIN peers observer
      ON (observer.workspace_id, observer.name) = ($workspace, e.observer) AND observer.erasure_id IS NULL
    LEFT JOIN peers observed
      ON (observed.workspace_id, observed.name) = ($workspace, e.observed) AND observed.erasure_id IS NULL
    WHERE (e.session = '' OR s.id IS NOT NULL)
      AND (e.observer = '' OR observer.id IS NOT NULL)
      AND (e.observed = '' OR observed.id IS NOT NULL)
    ORDER BY e.place
    RETURNING webhook_id
)
SELECT DISTINCT webhook_id FROM queued ORDER BY webhook_id;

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
