-- name: messages
SELECT count(*) AS count, (array_agg(m.public_id ORDER BY m.id))[1:$limit] AS ids,
       (array_agg(DISTINCT s.name))[1:$limit] AS sessions
FROM messages m JOIN sessions s ON s.id = m.session_id
WHERE m.id IN (SELECT erased_messages($erasure));

-- name: quoted
SELECT m.public_id AS message_id, s.name AS session_name, p.name AS peer_name, m.created_at,
       0 AS span_start, least(length(m.content), $chars) AS span_end, left(m.content, $chars) AS quote
FROM messages m JOIN sessions s ON s.id = m.session_id JOIN peers p ON p.id = m.peer_id
WHERE m.public_id = ANY($ids) ORDER BY m.id;

-- name: summaries
SELECT count(*) FROM summaries s JOIN (
    SELECT m.session_id, min(m.position) AS position
    FROM erased_messages($erasure) erased JOIN messages m ON m.id = erased GROUP BY 1
) touched ON s.session_id = touched.session_id AND s.last_position >= touched.position;

-- name: conclusions
-- A conclusion is erased when no observer has any support left for it.
WITH RECURSIVE affected (id) AS (
    SELECT d.conclusion_id FROM erased_derivations($erasure) erased JOIN derivations d ON d.id = erased
    UNION
    SELECT d.conclusion_id FROM affected
    JOIN supports s ON s.premise_id = affected.id JOIN derivations d ON d.id = s.derivation_id
), gone AS (
    SELECT min(b.id) AS belief FROM affected
    JOIN beliefs b ON b.conclusion_id = affected.id JOIN peers observer ON observer.id = b.observer_id
    GROUP BY affected.id
    HAVING $everything OR NOT bool_or(observer.erasure_id IS NULL AND still_supported(affected.id, observer.id))
)
SELECT (SELECT count(*) FROM gone) AS count,
       ARRAY(SELECT public_id FROM beliefs WHERE id IN (SELECT belief FROM gone ORDER BY 1 LIMIT $limit)) AS ids;
