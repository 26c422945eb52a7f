-- name: beliefs_made
SELECT b.*
FROM unnest($conclusions::bigint[], $observers::bigint[]) WITH ORDINALITY AS asked (conclusion, observer, number)
JOIN beliefs b ON b.conclusion_id = asked.conclusion AND b.observer_id = asked.observer
ORDER BY asked.number;
