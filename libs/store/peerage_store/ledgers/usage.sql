-- name: daily_budget
SELECT coalesce((configuration->>'daily_token_budget')::bigint, 0) AS budget,
       (SELECT coalesce(sum(input_tokens + output_tokens), 0)::bigint FROM usage
        WHERE workspace_id = w.id AND day = utc_today()) AS spent,
       ((utc_today() + 1)::timestamp AT TIME ZONE 'UTC') - now() AS renews_in
FROM workspaces w WHERE id = $workspace;

-- name: record
-- Rows are written in a fixed order, so that two calls cannot deadlock.
INSERT INTO usage AS u (workspace_id, day, peer_id, task, model, calls, input_tokens, output_tokens,
                        cached_tokens, thinking_tokens, estimated_calls, abandoned_calls, abandoned_tokens)
SELECT w.id, utc_today(), coalesce(p.id, 0), $task, $model, sum(s.calls), sum(s.input), sum(s.output),
       sum(s.cached), sum(s.thinking), sum(s.estimated), sum(s.abandoned), sum(s.abandoned_tokens)
FROM workspaces w
CROSS JOIN unnest(
    $peers::bigint[], $calls::bigint[], $input_tokens::bigint[], $output_tokens::bigint[], $cached_tokens::bigint[],
    $thinking_tokens::bigint[], $estimated_calls::bigint[], $abandoned_calls::bigint[], $abandoned_tokens::bigint[]
) AS s (peer, calls, input, output, cached, thinking, estimated, abandoned, abandoned_tokens)
LEFT JOIN peers p ON p.id = s.peer AND p.workspace_id = w.id AND p.erasure_id IS NULL
WHERE w.id = $workspace AND w.erasure_id IS NULL
GROUP BY 1, 3 ORDER BY 3
ON CONFLICT (workspace_id, day, peer_id, task, model) DO UPDATE SET
    calls = u.calls + excluded.calls,
    input_tokens = u.input_tokens + excluded.input_tokens,
    output_tokens = u.output_tokens + excluded.output_tokens,
    cached_tokens = u.cached_tokens + excluded.cached_tokens,
    thinking_tokens = u.thinking_tokens + excluded.thinking_tokens,
    estimated_calls = u.estimated_calls + excluded.estimated_calls,
    abandoned_calls = u.abandoned_calls + excluded.abandoned_calls,
    abandoned_tokens = u.abandoned_tokens + excluded.abandoned_tokens;
