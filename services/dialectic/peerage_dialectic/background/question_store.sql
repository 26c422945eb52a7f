-- name: put
INSERT INTO standing_questions (workspace_id, name, definition, peer_ids, session_id, next_run_at)
VALUES ($workspace, $name, $definition, $peers, $session, $next_run_at)
ON CONFLICT (workspace_id, name) DO UPDATE
SET definition = excluded.definition, peer_ids = excluded.peer_ids, session_id = excluded.session_id,
    -- The same question, set again, must not skip a run that is due.
    next_run_at = CASE WHEN standing_questions.definition = excluded.definition
                       THEN standing_questions.next_run_at ELSE excluded.next_run_at END
RETURNING *;

-- name: count
SELECT count(*) FROM standing_questions WHERE workspace_id = $workspace;

-- name: erased
EXISTS (SELECT FROM peers WHERE id = ANY(q.peer_ids) AND erasure_id IS NOT NULL)
OR EXISTS (SELECT FROM sessions WHERE id = q.session_id AND erasure_id IS NOT NULL)

-- name: listing
SELECT q.* FROM standing_questions q WHERE q.workspace_id = $workspace AND NOT (/*erased*/);

-- name: all
SELECT * FROM (/*listing*/) q;

-- name: named
SELECT * FROM (/*listing*/) q WHERE q.name = $name;

-- name: lock
SELECT q.*, now() FROM standing_questions q WHERE q.id = $key AND NOT (/*erased*/) FOR NO KEY UPDATE;

-- name: mark_run
UPDATE standing_questions SET last_run_at = now(), next_run_at = $next_run_at WHERE id = $key;

-- name: matching_peers
SELECT p.id, p.name FROM peers p
WHERE p.workspace_id = $workspace AND p.erasure_id IS NULL AND p.merged_into IS NULL AND /*filter*/ ORDER BY p.id;

-- name: remove
DELETE FROM standing_questions WHERE id = $key;

-- name: purge
DELETE FROM standing_questions q WHERE q.workspace_id = $workspace AND ($whole OR /*erased*/);
