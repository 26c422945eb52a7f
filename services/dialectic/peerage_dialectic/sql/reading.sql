-- name: latest
SELECT * FROM (/*listing*/) m WHERE /*among*/
ORDER BY m.created_at DESC, m.id DESC LIMIT $limit;

-- name: earliest
SELECT * FROM (/*listing*/) m WHERE /*among*/
ORDER BY m.created_at, m.id LIMIT $limit;

-- name: in_own_sessions
-- Messages are indexed by session, not by workspace.
m.session_id = ANY(ARRAY(SELECT id FROM sessions WHERE workspace_id = $workspace AND erasure_id IS NULL))

-- name: holding
strpos(lower(m.content), lower($phrase)) > 0

-- name: between
m.created_at >= $start AND m.created_at < $end

-- name: after
m.created_at > $start

-- name: retracted
-- The words behind what the observer, or with none their author, has retracted. Retracting an
-- inference disputes the reasoning and not the words.
SELECT DISTINCT m.public_id, s.span_start, s.span_end
FROM messages m
JOIN supports s ON s.message_id = m.id AND NOT s.borrowed
JOIN derivations d ON d.id = s.derivation_id
JOIN conclusions c ON c.id = d.conclusion_id AND c.level = 'explicit'
JOIN beliefs b ON b.conclusion_id = c.id AND b.observer_id = coalesce($observer::bigint, m.peer_id)
WHERE m.public_id = ANY($ids) AND b.retracted_at IS NOT NULL AND b.observer_id = ANY(d.audience);
