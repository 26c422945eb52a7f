-- name: listing
SELECT b.* FROM belief_notes b WHERE /*where*/;

-- name: pair_listing
-- For one observer and one observed peer. They are checked once, which saves two joins for each row.
SELECT b.* FROM (
    SELECT b.*, c.content, c.level, c.kind, c.origin, c.confidence, c.event_date, c.expires_at, c.attribute,
           c.entities, c.project, c.ending, (SELECT name FROM peers WHERE id = $observed) AS observed_name
    FROM beliefs b JOIN conclusions c ON c.id = b.conclusion_id
    WHERE NOT EXISTS (
        SELECT FROM peers WHERE id IN ($observer, $observed) AND (erasure_id IS NOT NULL OR merged_into IS NOT NULL)
    )
) b
WHERE /*where*/;

-- name: bounded_listing
-- Sources outside the bounds have no effect. They are not returned, they do not replace or merge beliefs
-- inside the bounds, and they change no count, date or link.
SELECT b.* FROM (
    SELECT d.id, d.public_id, d.workspace_id, d.conclusion_id, d.observer_id, d.observed_id, d.standing, d.verbatim,
           d.retracted_at, d.pinned, d.content, d.level, d.kind, d.origin, d.model, d.confidence, d.event_date,
           d.expires_at, d.attribute, d.entities, d.project, d.cues, d.ending, d.observer_name, d.observed_name,
           inside.times, inside.valid_from, inside.last_said_at, inside.session_id,
           (SELECT name FROM sessions WHERE id = inside.session_id AND erasure_id IS NULL) AS session_name,
           CASE WHEN inside.has_first THEN d.learned_at ELSE greatest(d.learned_at, inside.valid_from) END AS learned_at,
           CASE WHEN inside.has_first THEN d.trace_id ELSE '' END AS trace_id,
           CASE WHEN links.merged THEN d.merged_into END AS merged_into,
           CASE WHEN links.replaced THEN d.replaced_by END AS replaced_by,
           CASE WHEN links.replaced THEN d.replaced_at END AS replaced_at,
           CASE WHEN links.replaced THEN d.replaced_by_public_id END AS replaced_by_public_id
    FROM belief_notes d,
    LATERAL (
        SELECT (count(DISTINCT r.telling) + count(*) FILTER (WHERE r.asserted))::integer AS times,
               min(r.said_at) AS valid_from, max(r.said_at) AS last_said_at,
               (array_agg(CASE WHEN cardinality(r.session_ids) = 1 THEN r.session_ids[1] END ORDER BY r.id))[1] AS session_id,
               min(r.said_at) = d.valid_from AS has_first, bool_or(member.id = d.id) AS has_wording
        FROM (
            SELECT d.id, d.conclusion_id UNION ALL SELECT id, conclusion_id FROM beliefs WHERE merged_into = d.id
        ) member
        JOIN derivations r ON r.conclusion_id = member.conclusion_id AND d.observer_id = ANY(r.audience)
        WHERE lies_within(r, $sessions, $as_of)
    ) inside,
    LATERAL (
        SELECT d.merged_into IS NOT NULL AND known_within(d.merged_into, $sessions, $as_of) AS merged,
               d.replaced_by IS NOT NULL AND known_within(d.replaced_by, $sessions, $as_of) AS replaced
    ) links
    WHERE inside.has_wording
) b
WHERE /*where*/;

-- name: not_by_index
-- The same condition, in a form for which Postgres uses no index.
(/*where*/) IS TRUE

-- name: grouped
-- Keeps one belief for each conclusion: the observed peer's own, or else the oldest.
SELECT b.* FROM (/*listing*/) b WHERE NOT EXISTS (
    SELECT FROM (/*listing*/) other
    WHERE other.conclusion_id = b.conclusion_id
      AND (other.observer_id <> other.observed_id, other.id) < (b.observer_id <> b.observed_id, b.id)
    OFFSET 0
);

-- name: holders
SELECT head.id, other.observer_name
FROM beliefs head, LATERAL (SELECT * FROM (/*lookup*/) b WHERE b.conclusion_id = head.conclusion_id OFFSET 0) other
WHERE head.id = ANY($beliefs)
ORDER BY other.id <> head.id, other.observer_name;

-- name: by_public_ids
SELECT * FROM (/*listing*/) b WHERE b.public_id = ANY($ids);

-- name: for_conclusions
-- OFFSET 0 keeps these index probes, whatever the statistics say.
SELECT asked.id AS asked_id, /*columns*/
FROM unnest((SELECT $conclusions::bigint[])) AS asked (id),
LATERAL (SELECT unnest(ARRAY[id, merged_into]) AS id FROM beliefs WHERE conclusion_id = asked.id OFFSET 0) own,
LATERAL (SELECT * FROM (/*lookup*/) b WHERE b.id = own.id OFFSET 0) b
WHERE own.id IS NOT NULL;

-- name: newest
-- Here and below, the fixed limit lets Postgres keep one plan for any smaller one.
SELECT * FROM (
    SELECT /*columns*/ FROM (/*listing*/) b ORDER BY b.verbatim, b.last_said_at DESC, b.id DESC LIMIT 100
) b LIMIT $limit;

-- name: most_important
SELECT * FROM (
    SELECT /*columns*/ FROM (/*listing*/) b WHERE b.standing > 0 AND b.standing >= $least
    ORDER BY b.standing DESC, b.last_said_at DESC, b.id DESC LIMIT 100
) b LIMIT $limit;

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
      AND lies_within(d, $sessions, $as_of)
    ORDER BY m.created_at DESC, m.position DESC, s.span_start DESC
    LIMIT $limit
) support
ORDER BY support.created_at, support.position, support.span_start;

-- name: all_columns
b.*

-- name: brief_columns
b.id, b.public_id, b.content, b.level, b.kind, b.origin, b.confidence, b.event_date, b.standing, b.verbatim,
b.observed_id, b.observed_name, b.learned_at, b.last_said_at, b.pinned, b.times, b.attribute, b.entities, b.project

-- name: in_workspace
b.workspace_id = $workspace

-- name: held_by
b.observer_id = $observer

-- name: about
b.observed_id = $observed

-- name: about_self
b.observer_id = b.observed_id

-- name: not_being_erased
still_supported(b.conclusion_id, b.observer_id)

-- name: unmerged
b.merged_into IS NULL

-- name: held
b.merged_into IS NULL AND b.replaced_by IS NULL AND b.retracted_at IS NULL AND b.ending IS NULL
AND (b.expires_at IS NULL OR b.pinned OR b.expires_at > coalesce($held_at, now()))
