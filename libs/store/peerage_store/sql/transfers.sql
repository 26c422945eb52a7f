-- name: unsettled
SELECT EXISTS (SELECT FROM erasures WHERE workspace_id = $workspace AND completed_at IS NULL)
    OR EXISTS (SELECT FROM work WHERE workspace_id = $workspace AND kind = 'merge_memory' AND due_at IS NOT NULL);

-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('peerage restore', $workspace));

-- name: skip_to
-- A worker that is running on the old cursor is left to go on from there.
INSERT INTO work AS w (kind, subject, workspace_id, session_id, cursor, done_revision)
SELECT $kind, id, workspace_id, id, least($position, last_position), 1 FROM sessions WHERE id = $session
ON CONFLICT (kind, subject) DO UPDATE SET cursor = excluded.cursor WHERE w.cursor < excluded.cursor AND w.lease IS NULL
RETURNING true;
