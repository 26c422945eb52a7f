-- name: messages
SELECT id, peer_id AS peer, session_id AS session, position AS cursor, content, peer_name AS speaker,
       (created_at AT TIME ZONE 'UTC' + make_interval(mins => coalesce(utc_offset_minutes, 0)))::date AS day
FROM live_messages WHERE session_id = $subject AND position > $after ORDER BY /*order*/ LIMIT $limit;

-- name: conclusions
SELECT observed_id AS peer, id AS cursor, content, attribute, entities, project, cues
FROM conclusions WHERE observed_id = $subject AND id > $after ORDER BY /*order*/ LIMIT $limit;

-- name: unerased_messages
SELECT count(*) FROM live_messages WHERE id = ANY($keys);

-- name: unerased_conclusions
SELECT count(DISTINCT conclusion_id) FROM beliefs
WHERE conclusion_id = ANY($keys) AND still_supported(conclusion_id, observer_id);

-- name: oldest_first
cursor

-- name: newest_first
cursor DESC
