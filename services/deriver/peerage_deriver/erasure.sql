-- name: erased_derivations
SELECT id, conclusion_id FROM derivations WHERE id = ANY(ARRAY(SELECT * FROM erased_derivations($erasure) LIMIT $limit));

-- name: held_by
SELECT conclusion_id FROM beliefs WHERE observer_id = $peer LIMIT $limit;

-- name: drop_observer
UPDATE derivations SET audience = array_remove(audience, $peer)
WHERE conclusion_id = ANY($conclusions) AND $peer = ANY(audience);

-- name: drop_witness
UPDATE summaries SET witnesses = array_remove(witnesses, $peer)
WHERE session_id IN (SELECT session_id FROM memberships WHERE peer_id = $peer) AND $peer = ANY(witnesses);

-- name: drop_own_rows
WITH counts AS (DELETE FROM ungrounded_counts WHERE $kind = 'workspace' AND workspace_id = $target)
DELETE FROM cards
WHERE CASE $kind WHEN 'peer' THEN $target IN (observer_id, observed_id) WHEN 'workspace' THEN workspace_id = $target END;

-- name: drop_summaries
WITH touched AS (
    SELECT m.session_id, min(m.position) AS position
    FROM erased_messages($erasure) erased JOIN messages m ON m.id = erased GROUP BY 1
), gone AS (
    DELETE FROM summaries s USING touched
    WHERE s.session_id = touched.session_id AND s.last_position >= touched.position RETURNING s.session_id
)
SELECT session_id, count(gone.session_id) AS dropped FROM touched LEFT JOIN gone USING (session_id) GROUP BY 1;

-- name: add_to_receipt
UPDATE erasures SET conclusion_count = conclusion_count + $conclusions, summary_count = summary_count + $summaries
WHERE id = $erasure;
