-- name: set
INSERT INTO cards (workspace_id, observer_id, observed_id, lines) VALUES ($workspace, $observer, $observed, $lines)
ON CONFLICT (observer_id, observed_id) DO UPDATE SET lines = excluded.lines, set_at = now();
