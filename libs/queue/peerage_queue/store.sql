-- A row is open while due_at is set. A claim moves due_at to infinity, so that a request that
-- arrives during the run shows as an earlier time.

-- name: request
SELECT request_work($kinds, $subject, $workspace, $session, $peer, $delay, $postpone, $waiting, $traces);

-- name: session_request
request_work($kinds, $session, $workspace, $session, NULL, '0', false, NULL, $traces)

-- name: rewind
UPDATE work SET cursor = least(cursor, $cursor), revision = revision + 1, due_at = now(), opened_at = now(),
                waiting = NULL, lease = NULL, lease_until = NULL, published_at = NULL,
                attempts = 0, last_error = NULL, stale_runs = 0, search = NULL, halvings = 0
WHERE kind = $kind AND ($subjects::bigint[] IS NULL OR subject = ANY($subjects));

-- name: is_open
SELECT due_at IS NOT NULL FROM work WHERE kind = $kind AND subject = $subject;

-- name: cursor
SELECT cursor FROM work WHERE kind = $kind AND subject = $subject;

-- name: drop
DELETE FROM work
WHERE workspace_id = (SELECT workspace_id FROM erasures WHERE id = $erasure)
  AND CASE WHEN kind LIKE 'purge%' THEN subject = $erasure
           WHEN $target_kind = 'session' THEN session_id = $target
           WHEN $target_kind = 'peer' THEN peer_id = $target
           ELSE $target_kind = 'workspace' END;

-- name: drop_peer
DELETE FROM work WHERE workspace_id = $workspace AND peer_id = $peer;

-- name: skip_to
-- A worker that is running on the old cursor is left to go on from there.
INSERT INTO work AS w (kind, subject, workspace_id, session_id, cursor, done_revision)
SELECT $kind, id, workspace_id, id, least($position, last_position), 1 FROM sessions WHERE id = $session
ON CONFLICT (kind, subject) DO UPDATE SET cursor = excluded.cursor WHERE w.cursor < excluded.cursor AND w.lease IS NULL
RETURNING true;

-- name: resume_budgeted
UPDATE work SET waiting = NULL, due_at = now() WHERE workspace_id = $workspace AND waiting = 'budget';
