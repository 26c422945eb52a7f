-- name: own_lines
SELECT lines, set_at FROM cards
WHERE observer_id = $observer AND observed_id = $observed AND set_at <= coalesce($as_of::timestamptz, 'infinity');
