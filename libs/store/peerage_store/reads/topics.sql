-- name: mentions
SELECT named.name, b.id AS belief, b.attribute,
       CASE WHEN strpos(named.name, ' ') > 0 AND strpos(b.content, named.name) = 0 THEN b.content ELSE '' END AS wording,
       b.valid_from, b.last_said_at, /*counts*/ AS counts
FROM (/*listing*/) b, unnest(b.entities || b.project) AS named (name)
WHERE named.name <> '';

-- name: latest
SELECT * FROM (
    SELECT b.*, count(*) OVER () AS total, coalesce(b.event_date, (b.valid_from AT TIME ZONE $zone)::date) AS day
    FROM (/*listing*/) b
    ORDER BY day DESC, b.valid_from DESC, b.id DESC LIMIT $limit
) b ORDER BY b.day, b.valid_from, b.id;

-- name: naming
b.entities && $names::text[] OR b.project = ANY($names) OR (b.entities = '{}' AND b.content ~* $pattern)

-- name: of_attribute
b.attribute = $attribute

-- name: during
EXISTS (
    SELECT FROM unnest($first_days::date[], $last_days::date[]) AS period (first_day, last_day)
    WHERE coalesce(b.event_date, (b.valid_from AT TIME ZONE $zone)::date) BETWEEN first_day AND last_day
)

-- name: withdrawn
-- Retracted, or asked to be forgotten. Such a request also covers the beliefs that this one replaced.
b.retracted_at IS NOT NULL OR b.ending IS NOT DISTINCT FROM 'forget' OR (b.replaced_by IS NOT NULL AND EXISTS (
    WITH RECURSIVE successors (id) AS (
        SELECT b.replaced_by
        UNION SELECT coalesce(later.replaced_by, later.merged_into) FROM successors JOIN beliefs later USING (id)
    )
    SELECT FROM successors JOIN beliefs later USING (id) JOIN conclusions said ON said.id = later.conclusion_id
    WHERE said.ending = 'forget'
))

-- name: excluding
NOT (/*these*/)
