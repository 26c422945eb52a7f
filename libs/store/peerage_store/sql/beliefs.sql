-- name: listing
SELECT b.* FROM belief_details b WHERE /*where*/;

-- name: by_public_ids
SELECT * FROM (/*listing*/) b WHERE b.public_id = ANY($ids);

-- name: standing_for
-- OFFSET 0 keeps these index probes, whatever the statistics say.
SELECT asked.id AS asked_id, b.*
FROM unnest($conclusions::bigint[]) AS asked (id),
LATERAL (SELECT id, merged_into FROM beliefs WHERE conclusion_id = asked.id OFFSET 0) own,
LATERAL (SELECT * FROM (/*listing*/) b WHERE b.id IN (own.id, own.merged_into) OFFSET 0) b;

-- name: newest
SELECT * FROM (/*listing*/) b ORDER BY b.verbatim, b.last_said_at DESC, b.id DESC LIMIT $limit;

-- name: most_repeated
SELECT * FROM (/*listing*/) b WHERE b.times > 1 ORDER BY b.times DESC, b.last_said_at DESC LIMIT $limit;

-- name: with_standing
SELECT * FROM (/*listing*/) b WHERE b.standing > 0 AND b.standing >= $least
ORDER BY b.standing DESC, b.last_said_at DESC, b.id DESC LIMIT $limit;

-- name: supports
SELECT head.id AS belief_id, support.*
FROM unnest($beliefs::bigint[]) AS head (id),
LATERAL (
    SELECT DISTINCT m.public_id AS message_id, m.session_name, m.peer_name, m.created_at, m.position,
           s.span_start, s.span_end, premise.public_id AS premise_id,
           substr(m.content, s.span_start + 1, s.span_end - s.span_start) AS quote
    FROM beliefs b
    JOIN derivations d ON d.conclusion_id = b.conclusion_id AND b.observer_id = ANY(d.audience)
    JOIN supports s ON s.derivation_id = d.id AND NOT s.borrowed
    LEFT JOIN LATERAL (SELECT * FROM live_messages WHERE id = s.message_id OFFSET 0) m ON true
    LEFT JOIN beliefs premise ON premise.conclusion_id = s.premise_id AND premise.observer_id = b.observer_id
    WHERE (b.id = head.id OR b.merged_into = head.id)
      AND (m.id IS NOT NULL OR premise.id IS NOT NULL)
      AND ($sessions::bigint[] IS NULL OR d.session_ids <@ $sessions)
      AND ($as_of::timestamptz IS NULL OR d.said_at <= $as_of)
    ORDER BY m.created_at DESC, m.position DESC, s.span_start DESC
    LIMIT $limit
) support
ORDER BY support.created_at, support.position, support.span_start;

-- name: in_workspace
b.workspace_id = $workspace

-- name: held_by
b.observer_id = $observer

-- name: about
b.observed_id = $observed

-- name: about_self
b.observer_id = b.observed_id

-- name: not_doomed
b.conclusion_id NOT IN (SELECT doomed_conclusions($workspace))

-- name: unmerged
b.merged_into IS NULL

-- name: held_now
b.merged_into IS NULL AND b.replaced_by IS NULL AND b.retracted_at IS NULL
AND (b.expires_at IS NULL OR b.expires_at > now())

-- name: held_within
-- What lies outside the bounds has no effect: it neither shows, nor hides what lies inside.
known_within(b.id, $sessions, $as_of)
AND (b.merged_into IS NULL OR NOT known_within(b.merged_into, $sessions, $as_of))
AND ($history OR (
    b.retracted_at IS NULL
    AND (b.replaced_by IS NULL OR NOT known_within(b.replaced_by, $sessions, $as_of))
    AND (b.expires_at IS NULL OR b.expires_at > coalesce($as_of, now()))
))
