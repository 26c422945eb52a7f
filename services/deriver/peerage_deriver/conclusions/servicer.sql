-- name: beliefs_made
SELECT b.*
FROM unnest($conclusions::bigint[], $observers::bigint[]) WITH ORDINALITY AS asked (conclusion, observer, number)
JOIN beliefs b ON b.conclusion_id = asked.conclusion AND b.observer_id = asked.observer
ORDER BY asked.number;

-- name: by_importance
kind = 'directive' DESC, kind = 'lesson' DESC, standing DESC, last_said_at DESC, id DESC

-- name: by_start
valid_from DESC, id DESC

-- name: by_change
greatest(valid_from, replaced_at, retracted_at, CASE WHEN expires_at <= now() AND NOT pinned THEN expires_at END) DESC, id DESC

-- name: counts
-- The first column is the field of the reply that the count goes in.
WITH held AS (SELECT observer_id = $counted_observer AS own, observer_name, kind, attribute FROM (/*listing*/) b)
(SELECT 'observers', observer_name, count(*) FROM held GROUP BY 2 ORDER BY 3 DESC, 2 LIMIT 100)
UNION ALL
(SELECT 'kinds', kind, count(*) FROM held WHERE own GROUP BY 2 ORDER BY 3 DESC, 2)
UNION ALL
(SELECT 'attributes', attribute, count(*) FROM held WHERE own AND attribute <> '' GROUP BY 2 ORDER BY 3 DESC, 2 LIMIT 100);
