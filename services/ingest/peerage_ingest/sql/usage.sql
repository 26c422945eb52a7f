-- name: sums
-- The total comes first.
SELECT coalesce(day, '') AS day, coalesce(peer_id, '') AS peer_id, coalesce(task, '') AS task,
       coalesce(model, '') AS model, coalesce(sum(calls), 0)::bigint AS calls,
       coalesce(sum(input_tokens), 0)::bigint AS input_tokens, coalesce(sum(output_tokens), 0)::bigint AS output_tokens
FROM (
    SELECT CASE WHEN 'day' = ANY($groups) THEN to_char(u.day, 'YYYY-MM-DD') END AS day,
           CASE WHEN 'peer' = ANY($groups) THEN p.name END AS peer_id,
           CASE WHEN 'task' = ANY($groups) THEN u.task END AS task,
           CASE WHEN 'model' = ANY($groups) THEN u.model END AS model,
           u.calls, u.input_tokens, u.output_tokens
    FROM usage u LEFT JOIN peers p ON p.id = u.peer_id AND p.erasure_id IS NULL
    WHERE u.workspace_id = $workspace AND ($peer::bigint IS NULL OR u.peer_id = $peer)
      AND u.day <= coalesce($last, utc_today()) AND u.day >= coalesce($first, coalesce($last, utc_today()) - 29)
) line
GROUP BY ROLLUP ((line.day, line.peer_id, line.task, line.model))
ORDER BY grouping(line.day) DESC, line.day DESC, sum(input_tokens + output_tokens) DESC, 2, 3, 4
LIMIT $limit + 1;
