-- name: snapshot
SELECT w.id, w.name, w.configuration, w.erasure_epoch, w.hash_key,
       EXISTS (SELECT FROM erasures WHERE workspace_id = w.id AND completed_at IS NULL) AS erasing,
       s.name AS session_name, s.configuration AS session_configuration, s.last_position
FROM sessions s JOIN workspaces w ON w.id = s.workspace_id AND w.erasure_id IS NULL
WHERE s.id = $session AND s.erasure_id IS NULL;

-- name: turns
-- An observer who has been erased since the message arrived learns nothing from it.
SELECT m.id, m.public_id, m.position, m.peer_id, m.peer_name, m.content, m.token_count, m.created_at,
       m.utc_offset_minutes, m.witnesses, m.configuration, m.from_document,
       ARRAY(SELECT id FROM peers WHERE id = ANY(m.audience) AND erasure_id IS NULL ORDER BY id) AS audience,
       p.configuration->>'time_zone' AS peer_time_zone, p.role, p.display_name,
       CASE WHEN m.tool IS NULL THEN 'text' WHEN m.tool ? 'calls' THEN 'tool_call' ELSE 'tool_result' END AS kind
FROM live_turns m JOIN profiled_peers p ON p.id = m.peer_id
WHERE m.session_id = $session AND m.position > $after AND m.position <= $through
ORDER BY m.position LIMIT $limit;

-- name: earlier_chunks
-- Newest first.
SELECT content FROM live_turns
WHERE tool IS NULL AND session_id = $session AND peer_id = $author AND position < $position AND position >= $position - $limit
ORDER BY position DESC;
