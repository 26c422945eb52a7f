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
                       token_count, model, witnesses)
VALUES ($session, $long, $last_position, $workspace, $last_message_id, $last_said_at, $content, $token_count,
        $model, $witnesses);
