-- name: without_search
-- What a briefing may hold without a search. Each part reads a bounded run of one index.
-- Planning it takes longer than running it, so the subqueries hide values that would tempt Postgres
-- to plan it again for each call.
(
    -- Vital conclusions, and vital directives and lessons: the most confident of each, then the newest.
    SELECT true AS stable, b.* FROM (
        SELECT id, row_number() OVER (
            PARTITION BY kind = ANY($guidance) ORDER BY pinned DESC, confidence DESC, last_said_at DESC, id DESC
        ) AS place
        FROM (
            SELECT b.id, b.kind, b.pinned, b.confidence, b.last_said_at FROM (/*listing*/) b
            WHERE b.standing > 0 AND b.standing = 2 AND b.project = '' ORDER BY b.last_said_at DESC, b.id DESC LIMIT 1000
        ) b
    ) ranked, LATERAL (SELECT /*columns*/ FROM (/*lookup*/) b WHERE b.id = ranked.id OFFSET 0) b
    WHERE ranked.place <= $stable
) UNION ALL (
    -- Who the peer is.
    SELECT true, b.* FROM unnest((SELECT $identity::text[])) AS wanted (attribute), LATERAL (
        SELECT b.* FROM (
            SELECT id FROM conclusions
            WHERE observed_id = $observed AND attribute <> '' AND attribute = wanted.attribute ORDER BY id DESC OFFSET 0
        ) c, LATERAL (
            SELECT /*columns*/ FROM (/*lookup*/) b
            WHERE b.conclusion_id = c.id AND b.standing > 0 AND b.project = '' OFFSET 0
        ) b
        LIMIT 2
    ) b
) UNION ALL (
    -- What is near in time.
    SELECT false, b.* FROM (
        SELECT id FROM conclusions
        WHERE observed_id = $observed AND event_date BETWEEN (SELECT $first_day::date) AND (SELECT $last_day::date)
        ORDER BY abs(event_date - $today), id DESC OFFSET 0
    ) c, LATERAL (SELECT /*columns*/ FROM (/*lookup*/) b WHERE b.conclusion_id = c.id OFFSET 0) b
    LIMIT 10
) UNION ALL (
    SELECT false, b.* FROM (
        SELECT /*columns*/ FROM (/*listing*/) b WHERE b.standing > 0 AND b.standing = 1
        ORDER BY b.last_said_at DESC, b.id DESC LIMIT 2000
    ) b LIMIT (SELECT $profile::bigint)
) UNION ALL (
    SELECT false, b.* FROM (
        SELECT /*columns*/ FROM (/*listing*/) b ORDER BY b.verbatim, b.last_said_at DESC, b.id DESC LIMIT 2000
    ) b LIMIT (SELECT $newest::bigint)
) UNION ALL (
    -- The latest talk, which no model may have read yet.
    SELECT false, /*columns*/ FROM (/*listing*/) b WHERE b.verbatim ORDER BY b.last_said_at DESC, b.id DESC LIMIT 5
) UNION ALL (
    SELECT false, b.* FROM (
        SELECT /*columns*/ FROM (/*listing*/) b WHERE b.times > 1 ORDER BY b.times DESC, b.last_said_at DESC LIMIT 100
    ) b LIMIT (SELECT $repeated::bigint)
);

-- name: of_project
SELECT /*columns*/ FROM (
    SELECT id FROM conclusions WHERE observed_id = $observed AND project <> '' AND lower(project) = lower($project)
) c, LATERAL (SELECT * FROM (/*lookup*/) b WHERE b.conclusion_id = c.id OFFSET 0) b
ORDER BY b.standing DESC, b.last_said_at DESC, b.id DESC LIMIT $most;
