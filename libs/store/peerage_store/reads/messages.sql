-- name: listing
SELECT m.id, m.public_id, m.session_id, m.session_name, m.position, m.peer_id, m.peer_name,
       m.content, m.token_count, m.metadata, m.created_at, m.utc_offset_minutes, m.tool, m.from_document
FROM live_turns m
WHERE /*where*/;

-- name: by_public_ids
SELECT * FROM (/*listing*/) m WHERE m.public_id = ANY($ids) ORDER BY m.id;

-- name: at
-- OFFSET 0 keeps this one index probe for each place, whatever the statistics say.
-- The subqueries hide the arrays' lengths, or Postgres would plan it again for each call.
SELECT m.* FROM unnest((SELECT $at_sessions::bigint[]), (SELECT $at_positions::bigint[])) AS place (session_id, position),
LATERAL (
    SELECT * FROM (/*listing*/) m
    WHERE m.session_id = place.session_id AND m.position = place.position OFFSET 0
) m;

-- name: newest
SELECT * FROM (/*listing*/) m
WHERE m.position > $after AND m.position < $before
ORDER BY m.position DESC LIMIT $limit;

-- name: in_workspace
m.workspace_id = $workspace

-- name: in_session
m.session_id = $session

-- name: in_sessions
m.session_id = ANY($sessions)

-- name: by_author
m.peer_id = $author

-- name: seen_by
$witness = ANY(m.witnesses)

-- name: said_by_then
m.created_at <= $as_of
