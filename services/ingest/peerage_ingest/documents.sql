-- name: pieces
SELECT id, peer_id, content FROM live_turns WHERE session_id = $session AND from_document ORDER BY position;

-- name: renumber
UPDATE messages m SET metadata = m.metadata || jsonb_build_object('piece', given.number)
FROM unnest($messages::bigint[], $numbers::integer[]) AS given (id, number)
WHERE m.id = given.id AND m.metadata->'piece' IS DISTINCT FROM to_jsonb(given.number);

-- name: update_session
-- Summaries are off: one depends on all earlier pieces, so each edit would have a model reread them.
UPDATE sessions SET metadata = coalesce($metadata::jsonb, metadata),
                    configuration = '{"summary": {"enabled": false}}'::jsonb || configuration
WHERE id = $session RETURNING last_position;
