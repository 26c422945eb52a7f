-- name: latest
SELECT * FROM (/*listing*/) m WHERE /*among*/
ORDER BY m.created_at DESC, m.id DESC LIMIT $limit;

-- name: earliest
SELECT * FROM (/*listing*/) m WHERE /*among*/
ORDER BY m.created_at, m.id LIMIT $limit;

-- name: in_own_sessions
-- Messages are indexed by session, not by workspace.
m.session_id = ANY(ARRAY(SELECT id FROM sessions WHERE workspace_id = $workspace AND erasure_id IS NULL))

-- name: containing
-- An accent may be stored as part of its letter or after it.
strpos(lower(m.content), lower($composed)) > 0
OR ($decomposed <> $composed AND strpos(lower(m.content), lower($decomposed)) > 0)

-- name: between
m.created_at >= $start AND m.created_at < $end

-- name: after
m.created_at > $start
