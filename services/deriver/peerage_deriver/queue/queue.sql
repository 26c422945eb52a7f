-- name: ungrounded
SELECT count FROM ungrounded_counts WHERE workspace_id = $workspace;

-- name: read_again
INSERT INTO rereads (message_id, session_id, position) VALUES ($message, $session, $position) ON CONFLICT DO NOTHING;

-- name: drop_summaries
DELETE FROM summaries WHERE session_id = $session AND last_position >= $position;

-- name: dream_again
UPDATE dreams d SET dreamed_through = least(d.dreamed_through, b.id - 1), card_inputs = NULL
FROM beliefs b
WHERE b.conclusion_id = $conclusion AND (d.observed_id, d.observer_id) = (b.observed_id, b.observer_id);
