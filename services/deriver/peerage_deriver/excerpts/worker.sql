-- name: unextracted_tokens
SELECT coalesce(sum(token_count), 0) FROM (
    SELECT CASE WHEN tool IS NULL THEN token_count ELSE least(token_count, $tool) END AS token_count FROM messages
    WHERE session_id = $session
      AND position > coalesce((SELECT cursor FROM work WHERE kind = 'distill' AND subject = $session), 0)
    ORDER BY position LIMIT 1000
) unextracted;
