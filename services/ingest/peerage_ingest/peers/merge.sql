-- name: sessions_of
SELECT DISTINCT session_id FROM memberships WHERE peer_id = $peer;

-- name: lock_peers
SELECT id FROM peers WHERE id = ANY($peers) AND erasure_id IS NULL AND merged_into IS NULL ORDER BY id FOR UPDATE;

-- name: merge_settings
UPDATE peers kept SET metadata = old.metadata || kept.metadata, configuration = old.configuration || kept.configuration,
                      aliases = kept.aliases || old.name || old.aliases
FROM peers old WHERE kept.id = $kept AND old.id = $old
RETURNING kept.metadata, kept.aliases;

-- name: merge_profile
WITH old AS (DELETE FROM peer_profiles WHERE peer_id = $old RETURNING role, display_name)
INSERT INTO peer_profiles AS kept (peer_id, role, display_name) SELECT $kept, role, display_name FROM old
ON CONFLICT (peer_id) DO UPDATE SET role = coalesce(nullif(kept.role, ''), excluded.role),
                                    display_name = coalesce(nullif(kept.display_name, ''), excluded.display_name);

-- name: make_alias
UPDATE peers SET merged_into = $kept, metadata = '{}', configuration = '{}', aliases = '{}'
WHERE id = $old OR merged_into = $old;

-- name: move_past_memberships
UPDATE memberships SET peer_id = $kept WHERE peer_id = $old AND left_at IS NOT NULL;

-- name: merge_current_memberships
-- Reinserted, because a peer's current membership must be its last row. The kept peer's settings win.
WITH stays AS (
    DELETE FROM memberships WHERE peer_id IN ($kept, $old) AND session_id = ANY($sessions) AND left_at IS NULL RETURNING *
)
INSERT INTO memberships (session_id, peer_id, observe_me, observe_others, joined_at)
SELECT DISTINCT ON (session_id) session_id, $kept, observe_me, observe_others, min(joined_at) OVER (PARTITION BY session_id)
FROM stays ORDER BY session_id, peer_id = $kept DESC;

-- name: move_messages
WITH moved AS (
    UPDATE messages SET peer_id = CASE WHEN peer_id = $old THEN $kept ELSE peer_id END,
                        witnesses = with_peer_replaced(witnesses, $old, $kept),
                        audience = with_peer_replaced(audience, $old, $kept)
    WHERE session_id = ANY($sessions) AND $old = ANY(witnesses)
)
SELECT DISTINCT session_id FROM messages WHERE peer_id = $old;
