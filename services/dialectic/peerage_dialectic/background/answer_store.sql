-- name: add
INSERT INTO answers (public_id, workspace_id, question_id, request, observed_id, peer_ids, session_id, since)
VALUES ($public_id, $workspace, $question, $request, $observed, $peers, $session, $since)
RETURNING id;

-- name: intact
-- None of an answer's inputs has been erased or retracted, or is about to be purged.
a.peer_ids <@ ARRAY(SELECT id FROM peers WHERE id = ANY(a.peer_ids) AND erasure_id IS NULL)
AND (a.session_id IS NULL OR EXISTS (SELECT FROM sessions WHERE id = a.session_id AND erasure_id IS NULL))
AND cardinality(a.message_ids) = (SELECT count(*) FROM live_messages WHERE public_id = ANY(a.message_ids))
AND cardinality(a.belief_ids) = (
    SELECT count(*) FROM belief_details b
    WHERE b.public_id = ANY(a.belief_ids) AND b.retracted_at IS NULL
      AND (still_supported(b.conclusion_id, b.observer_id)
           OR NOT EXISTS (SELECT FROM erasures WHERE workspace_id = $workspace AND completed_at IS NULL))
)

-- name: listing
SELECT a.*, (SELECT name FROM standing_questions WHERE id = a.question_id) AS question_name
FROM answers a WHERE a.workspace_id = $workspace AND /*which*/ AND /*intact*/;

-- name: with_public_id
a.public_id = $public_id

-- name: with_key
a.id = $key

-- name: of_question
-- A peer's answers include those about the peers that were merged into it.
a.question_id = $question AND (
    $observed::bigint IS NULL OR a.observed_id = $observed
    OR a.observed_id IN (SELECT id FROM peers WHERE merged_into = $observed)
)

-- name: all_of
SELECT * FROM (/*listing*/) a;

-- name: complete
UPDATE answers
SET answer = $answer, error = $error, message_ids = $messages, belief_ids = $beliefs, completed_at = now()
WHERE id = $key;

-- name: trim
DELETE FROM answers WHERE id IN (
    SELECT id FROM answers WHERE question_id = $question AND observed_id IS NOT DISTINCT FROM $observed
    ORDER BY id DESC OFFSET $kept
);

-- name: remove
DELETE FROM answers WHERE id = $key;

-- name: awaited
SELECT observed_id FROM answers WHERE question_id = $question AND completed_at IS NULL;

-- name: expire
DELETE FROM answers WHERE question_id IS NULL AND completed_at < now() - interval '7 days';

-- name: purge
DELETE FROM answers a WHERE a.workspace_id = $workspace AND ($whole OR NOT (/*intact*/));
