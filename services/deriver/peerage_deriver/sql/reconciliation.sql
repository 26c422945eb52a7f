-- name: next
SELECT id, conclusion_id FROM unreconciled WHERE observed_id = $observed ORDER BY id LIMIT $limit;

-- name: queued_later
SELECT conclusion_id FROM unreconciled WHERE conclusion_id = ANY($conclusions) AND id > $after;

-- name: done
DELETE FROM unreconciled WHERE id = ANY($ids);

-- name: more_to_come
-- Whether each of these is from a backlog that a model is still reading, and has not waited long.
SELECT bool_and(EXISTS (
    SELECT FROM derivations d
    JOIN messages m ON m.id = d.telling
    JOIN sessions s ON s.id = m.session_id
    JOIN work w ON w.kind = 'distill' AND w.subject = s.id
    WHERE d.conclusion_id = queued.id AND w.cursor < s.last_position AND w.cursor - m.position < $messages
      AND w.attempts = 0 AND w.waiting IS NULL AND (w.due_at <= now() OR w.lease IS NOT NULL)
    OFFSET 0
)) FROM unnest($conclusions::bigint[]) AS queued (id);

-- name: note_familiarity
INSERT INTO familiarity (belief_id, similarity)
SELECT b.id, given.similarity FROM unnest($beliefs::bigint[], $similarities::real[]) AS given (belief, similarity),
LATERAL (SELECT id FROM beliefs WHERE id = given.belief FOR KEY SHARE) b
ON CONFLICT (belief_id) DO NOTHING;
