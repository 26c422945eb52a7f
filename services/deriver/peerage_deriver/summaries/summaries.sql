-- name: latest
SELECT * FROM summaries WHERE session_id = $session AND long = $long ORDER BY last_position DESC LIMIT 1;

-- name: shorts_after
SELECT * FROM summaries WHERE session_id = $session AND NOT long AND last_position > $after
ORDER BY last_position LIMIT $limit;

-- name: awaits_purge
SELECT EXISTS (
    SELECT FROM messages m JOIN peers p ON p.id = m.peer_id
    JOIN work w ON w.kind = 'purge_memory' AND w.subject IN (m.erasure_id, p.erasure_id) AND w.cursor = 0
    WHERE m.session_id = $session
);

-- name: store
INSERT INTO summaries (session_id, long, last_position, workspace_id, last_message_id, last_said_at, content,
                       token_count, model, witnesses, structured)
VALUES ($session, $long, $last_position, $workspace, $last_message_id, $last_said_at, $content, $token_count,
        $model, $witnesses, $structured)
-- A compaction and a rolling summary may end on the same message. The structured one stays.
ON CONFLICT (session_id, long, last_position) DO UPDATE SET
    content = excluded.content, token_count = excluded.token_count, model = excluded.model,
    witnesses = excluded.witnesses, structured = excluded.structured, created_at = now()
WHERE excluded.structured OR NOT summaries.structured;

-- name: to_build_on
SELECT * FROM summaries s
WHERE session_id = $session AND NOT long AND structured = $structured AND last_position <= $through
  AND (NOT $erasing OR last_position < ALL (
      SELECT m.position FROM messages m JOIN peers p ON p.id = m.peer_id
      WHERE m.session_id = $session AND (m.erasure_id IS NOT NULL OR p.erasure_id IS NOT NULL)))
ORDER BY last_position DESC LIMIT 1;

-- name: retracted_spans
-- A summary is shared, so it goes by what the author holds.
SELECT m.position, m.peer_id, b.observed_name AS peer_name, s.span_start, s.span_end, b.content
FROM messages m
JOIN supports s ON s.message_id = m.id AND NOT s.borrowed
JOIN derivations d ON d.id = s.derivation_id
JOIN belief_notes b ON b.conclusion_id = d.conclusion_id AND b.observer_id = m.peer_id
WHERE m.session_id = $session AND m.position BETWEEN $first AND $last AND b.level = 'explicit'
  AND (b.retracted_at IS NOT NULL OR b.ending = 'forget'
       OR b.replaced_by IS NOT NULL AND (SELECT ending FROM belief_notes WHERE id = b.replaced_by) = 'forget');

-- name: source_positions
SELECT m.session_id, min(m.position) AS position
FROM beliefs b
JOIN derivations d ON d.conclusion_id = b.conclusion_id
JOIN supports s ON s.derivation_id = d.id AND NOT s.borrowed
JOIN messages m ON m.id = s.message_id AND m.peer_id = b.observer_id
WHERE b.id = ANY($beliefs) OR b.merged_into = ANY($beliefs)
GROUP BY 1;

-- name: drop_from_positions
DELETE FROM summaries s USING (/*behind*/) said WHERE s.session_id = said.session_id AND s.last_position >= said.position;
