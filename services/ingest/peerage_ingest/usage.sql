-- name: sums
-- The total comes first.
SELECT coalesce(day, '') AS day, coalesce(peer_id, '') AS peer_id, coalesce(task, '') AS task,
       coalesce(model, '') AS model, coalesce(sum(calls), 0)::bigint AS calls,
       coalesce(sum(input_tokens), 0)::bigint AS input_tokens, coalesce(sum(output_tokens), 0)::bigint AS output_tokens,
       coalesce(sum(cached_tokens), 0)::bigint AS cached_tokens, coalesce(sum(thinking_tokens), 0)::bigint AS thinking_tokens,
       coalesce(sum(estimated_calls), 0)::bigint AS estimated_calls, coalesce(sum(abandoned_calls), 0)::bigint AS abandoned_calls,
       coalesce(sum(abandoned_tokens), 0)::bigint AS abandoned_tokens, sum(cost) AS cost,
       array_agg(DISTINCT used) FILTER (WHERE cost IS NULL) AS unpriced
FROM (
    SELECT CASE WHEN 'day' = ANY($groups) THEN to_char(u.day, 'YYYY-MM-DD') END AS day,
           CASE WHEN 'peer' = ANY($groups) THEN p.name END AS peer_id,
           CASE WHEN 'task' = ANY($groups) THEN u.task END AS task,
           CASE WHEN 'model' = ANY($groups) THEN u.model END AS model,
           u.calls, u.input_tokens, u.output_tokens, u.cached_tokens, u.thinking_tokens,
           u.estimated_calls, u.abandoned_calls, u.abandoned_tokens, u.model AS used,
           (u.input_tokens - u.cached_tokens) * each.input + u.cached_tokens * each.cached + u.output_tokens * each.output AS cost
    FROM usage u LEFT JOIN peers p ON p.id = u.peer_id AND p.erasure_id IS NULL
    LEFT JOIN unnest($models::text[], $inputs::float8[], $outputs::float8[], $cached::float8[])
        AS each (model, input, output, cached) ON each.model = lower(u.model)
    WHERE u.workspace_id = $workspace AND ($peer::bigint IS NULL OR u.peer_id = $peer)
      AND u.day <= coalesce($last, utc_today()) AND u.day >= coalesce($first, coalesce($last, utc_today()) - 29)
) line
GROUP BY ROLLUP ((line.day, line.peer_id, line.task, line.model))
ORDER BY grouping(line.day) DESC, line.day DESC, sum(input_tokens + output_tokens) DESC, 2, 3, 4
LIMIT $limit + 1;

-- name: reassign
WITH moved AS (DELETE FROM usage WHERE workspace_id = $workspace AND peer_id = $old RETURNING *)
INSERT INTO usage AS u (workspace_id, day, peer_id, task, model, calls, input_tokens, output_tokens,
                        cached_tokens, thinking_tokens, estimated_calls, abandoned_calls, abandoned_tokens)
SELECT workspace_id, day, $new, task, model, calls, input_tokens, output_tokens,
       cached_tokens, thinking_tokens, estimated_calls, abandoned_calls, abandoned_tokens
FROM moved
ON CONFLICT (workspace_id, day, peer_id, task, model) DO UPDATE SET
    calls = u.calls + excluded.calls,
    input_tokens = u.input_tokens + excluded.input_tokens,
    output_tokens = u.output_tokens + excluded.output_tokens,
    cached_tokens = u.cached_tokens + excluded.cached_tokens,
    thinking_tokens = u.thinking_tokens + excluded.thinking_tokens,
    estimated_calls = u.estimated_calls + excluded.estimated_calls,
    abandoned_calls = u.abandoned_calls + excluded.abandoned_calls,
    abandoned_tokens = u.abandoned_tokens + excluded.abandoned_tokens;
