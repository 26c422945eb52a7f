-- name: latest
SELECT summary.* FROM (VALUES (false), (true)) AS wanted (long),
LATERAL (
    SELECT s.content, s.last_message_id, s.last_position, s.long, s.token_count, s.model, s.created_at
    FROM summaries s
    WHERE s.session_id = $session AND s.long = wanted.long AND /*intact*/
      AND ($witness::bigint IS NULL OR $witness = ANY(s.witnesses))
      AND ($as_of::timestamptz IS NULL OR s.last_said_at <= $as_of)
    ORDER BY s.last_position DESC LIMIT 1
) summary;

-- name: not_being_erased
s.last_position < ALL (
    SELECT m.position FROM messages m JOIN peers p ON p.id = m.peer_id
    WHERE m.session_id = $session AND (m.erasure_id IS NOT NULL OR p.erasure_id IS NOT NULL)
)
