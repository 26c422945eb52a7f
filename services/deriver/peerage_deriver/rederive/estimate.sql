-- name: sizes
-- Smallest first. A message weighs its tokens as a window counts them, and at least 1.
SELECT session_id, count(*) AS messages,
       sum(1 + CASE WHEN tool IS NULL THEN token_count ELSE least(token_count, $tool) END) AS weight
FROM live_turns WHERE session_id = ANY($sessions)
GROUP BY 1 ORDER BY weight, 1;

-- name: authors
SELECT DISTINCT p.id, p.name, p.role
FROM (SELECT DISTINCT peer_id FROM live_turns WHERE session_id = ANY($sessions) AND audience <> '{}') m
JOIN profiled_peers p ON p.id = m.peer_id;

-- name: notes_that_stay
-- Assertions, and a model's notes on other sessions.
SELECT count(*) FROM conclusions c
WHERE c.observed_id = ANY($peers) AND c.origin <> 'verbatim' AND c.level = 'explicit'
  AND (c.origin = 'user' OR EXISTS (
      SELECT FROM derivations d JOIN messages m ON m.id = d.telling
      WHERE d.conclusion_id = c.id AND m.session_id NOT IN (SELECT unnest($sessions::bigint[]))
  ));
