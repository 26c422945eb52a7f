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
