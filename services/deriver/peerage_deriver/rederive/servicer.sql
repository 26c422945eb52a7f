-- name: sessions
SELECT s.id FROM sessions s JOIN work w ON w.kind = 'distill' AND w.subject = s.id
WHERE s.workspace_id = $workspace AND s.erasure_id IS NULL
  AND ($session::bigint IS NULL OR s.id = $session)
  AND ($peer::bigint IS NULL OR s.id IN (SELECT session_id FROM memberships WHERE peer_id = $peer))
ORDER BY s.id;

-- name: members
SELECT DISTINCT peer_id FROM memberships WHERE session_id = $session;

-- name: drop_unedited
-- A pinned or retracted conclusion keeps its reasons, and so does all that it rests on.
WITH RECURSIVE kept (id) AS (
    SELECT conclusion_id FROM beliefs WHERE observed_id = ANY($peers) AND (pinned OR retracted_at IS NOT NULL)
    UNION
    SELECT s.premise_id FROM kept
    JOIN derivations d ON d.conclusion_id = kept.id
    JOIN supports s ON s.derivation_id = d.id AND s.premise_id IS NOT NULL
)
DELETE FROM derivations d USING conclusions c
WHERE c.id = d.conclusion_id AND c.observed_id = ANY($peers) AND c.origin = 'model'
  AND c.id NOT IN (SELECT id FROM kept)
  AND CASE WHEN c.level = 'explicit' THEN $session = (SELECT session_id FROM messages WHERE id = d.telling)
           ELSE $session = ANY(d.session_ids) END
RETURNING c.id;

-- name: drop_summaries
DELETE FROM summaries WHERE session_id = $session;
