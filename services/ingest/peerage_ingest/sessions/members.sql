-- name: listing
SELECT DISTINCT ON (p.id) p.*, m.observe_me, m.observe_others, m.joined_at, m.left_at
FROM memberships m JOIN profiled_peers p ON p.id = m.peer_id AND p.erasure_id IS NULL
WHERE m.session_id = $session AND ($past OR m.left_at IS NULL)
ORDER BY p.id, m.left_at DESC NULLS FIRST;

-- name: last_membership
SELECT p.*, m.observe_me, m.observe_others, m.joined_at, m.left_at
FROM memberships m JOIN profiled_peers p ON p.id = m.peer_id
WHERE m.session_id = $session AND m.peer_id = $peer
ORDER BY m.id DESC LIMIT 1;
