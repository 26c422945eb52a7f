-- name: upsert_session
INSERT INTO sessions AS s (workspace_id, name, metadata, configuration)
VALUES ($workspace, $name, coalesce($metadata::jsonb, '{}'), coalesce($configuration::jsonb, '{}'))
ON CONFLICT (workspace_id, name) WHERE erasure_id IS NULL DO UPDATE SET
    metadata = coalesce($metadata, s.metadata),
    configuration = s.configuration || excluded.configuration,
    revision = s.revision + 1
RETURNING *;

-- name: join
INSERT INTO memberships (session_id, peer_id, observe_me, observe_others)
SELECT $session, * FROM unnest($peers::bigint[], $observe_me::boolean[], $observe_others::boolean[])
ON CONFLICT DO NOTHING;

-- name: readmit
-- A write is never refused for too many observers: the returning author then observes no one.
INSERT INTO memberships (session_id, peer_id, observe_me, observe_others)
SELECT $session, author.id, last.observe_me,
       CASE WHEN (SELECT count(*) FROM memberships WHERE session_id = $session AND left_at IS NULL AND observe_others)
                 + count(*) FILTER (WHERE last.observe_others) OVER (ORDER BY author.id) <= $most
            THEN last.observe_others END
FROM unnest($peers::bigint[]) AS author (id)
LEFT JOIN LATERAL (
    SELECT * FROM memberships WHERE session_id = $session AND peer_id = author.id ORDER BY id DESC LIMIT 1
) last ON true
WHERE last.id IS NULL OR last.left_at IS NOT NULL;

-- name: configure
UPDATE memberships m SET
    observe_me = coalesce(given.observe_me, CASE WHEN $merge THEN m.observe_me END),
    observe_others = coalesce(given.observe_others, CASE WHEN $merge THEN m.observe_others END)
FROM unnest($peers::bigint[], $observe_me::boolean[], $observe_others::boolean[]) AS given (peer, observe_me, observe_others)
WHERE m.session_id = $session AND m.peer_id = given.peer AND m.left_at IS NULL;

-- name: leave
UPDATE memberships m SET left_at = now() FROM peers p
WHERE m.session_id = $session AND m.left_at IS NULL AND p.id = m.peer_id AND (p.name = ANY($names) OR p.aliases && $names);

-- name: leave_except
UPDATE memberships SET left_at = now() WHERE session_id = $session AND left_at IS NULL AND peer_id <> ALL($peers);

-- name: count_observers
SELECT count(*) FROM memberships WHERE session_id = $session AND left_at IS NULL AND observe_others;
