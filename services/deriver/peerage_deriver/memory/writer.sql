-- name: lock_peers
SELECT pg_advisory_xact_lock(peer) FROM unnest($peers::bigint[]) AS peer;

-- name: retracted_spans
SELECT b.observer_id, s.message_id, s.span_start, s.span_end
FROM supports s
JOIN derivations d ON d.id = s.derivation_id
JOIN beliefs b ON b.conclusion_id = d.conclusion_id AND b.observer_id = ANY(d.audience)
WHERE s.message_id = ANY($messages) AND NOT s.borrowed AND b.retracted_at IS NOT NULL;

-- name: retracted_inferences
-- Inferences that were retracted directly, each with the conclusions that its premises are merged into.
SELECT b.observer_id, c.observed_id, c.content, array_agg(head.conclusion_id) AS premises
FROM beliefs b
JOIN conclusions c ON c.id = b.conclusion_id
JOIN derivations d ON d.conclusion_id = c.id AND b.observer_id = ANY(d.audience)
JOIN supports s ON s.derivation_id = d.id AND NOT s.borrowed
JOIN beliefs premise ON premise.conclusion_id = s.premise_id AND premise.observer_id = b.observer_id
JOIN beliefs head ON head.id = coalesce(premise.merged_into, premise.id)
WHERE b.observed_id = ANY($observed) AND b.retracted_at IS NOT NULL
GROUP BY b.id, c.id, d.id
HAVING bool_and(head.retracted_at IS NULL);

-- name: repeatable
-- Saying again what was replaced or retracted starts a new conclusion, with its own history.
SELECT c.* FROM unnest($observed::bigint[], $keys::bytea[]) AS asked (observed, key),
LATERAL (
    SELECT c.id, c.observed_id, c.repeat_key, c.level, c.origin, c.event_date, c.expires_at,
           c.attribute, c.project, c.ending, is_from_document(c.id), c.entities, c.cues
    FROM conclusions c
    WHERE c.observed_id = asked.observed AND c.repeat_key = asked.key
      AND NOT EXISTS (
          SELECT FROM beliefs b JOIN beliefs head ON head.id = coalesce(b.merged_into, b.id)
          WHERE b.conclusion_id = c.id AND (head.replaced_by IS NOT NULL OR head.retracted_at IS NOT NULL)
          OFFSET 0
      )
    OFFSET 0
) c;

-- name: create_conclusions
-- Ids are drawn under the peer's lock, so for one peer their order is commit order.
WITH made AS (
    INSERT INTO conclusions (workspace_id, trace_id, observed_id, content, repeat_key, level, kind, origin, model,
                             confidence, event_date, expires_at, attribute, project, ending, entities, cues)
    SELECT $workspace, $trace, observed, content, key, level, kind, origin, model, confidence, event_date, expiry,
           attribute, project, ending, string_to_array(entities, E'\n'), string_to_array(cues, E'\n')
    FROM unnest(
        $observed::bigint[], $contents::text[], $keys::bytea[], $levels::text[], $kinds::text[], $origins::text[],
        $models::text[], $confidences::real[], $event_dates::date[], $expiries::timestamptz[],
        $attributes::text[], $projects::text[], $endings::text[], $entities::text[], $cues::text[]
    ) AS given (observed, content, key, level, kind, origin, model, confidence, event_date, expiry,
                attribute, project, ending, entities, cues)
    RETURNING id
)
SELECT id FROM made ORDER BY id;

-- name: add_derivations
-- A message that is read again, or that says a thing twice, adds no weight. Other premises are
-- another reason, which may outlast the first.
WITH fresh AS MATERIALIZED (
    SELECT DISTINCT ON (conclusion, telling, audience, premises, CASE WHEN telling IS NULL THEN number END)
           nextval('derivations_id_seq') AS id, given.*
    FROM unnest($conclusions::bigint[], $audiences::text[], $sessions::text[], $times::timestamptz[], $tellings::bigint[],
                $premise_sets::text[])
         WITH ORDINALITY AS given (conclusion, audience, sessions, time, telling, premises, number)
    WHERE NOT EXISTS (
        SELECT FROM derivations d
        WHERE d.conclusion_id = given.conclusion AND d.telling = given.telling AND d.audience @> given.audience::bigint[]
          AND (given.telling > 0 OR given.premises::bigint[] @> ARRAY(
              SELECT premise_id FROM supports WHERE derivation_id = d.id AND NOT borrowed
          ))
        OFFSET 0
    )
), made AS (
    INSERT INTO derivations (id, conclusion_id, audience, session_ids, said_at, telling)
    SELECT id, conclusion, audience::bigint[], sessions::bigint[], time, telling FROM fresh
)
INSERT INTO supports (derivation_id, message_id, span_start, span_end, borrowed, premise_id)
SELECT fresh.id, s.message, s.span_start, s.span_end, s.borrowed, s.premise
FROM unnest($numbers::bigint[], $messages::bigint[], $starts::integer[], $ends::integer[], $borrowed::boolean[], $premises::bigint[])
     AS s (number, message, span_start, span_end, borrowed, premise)
JOIN fresh USING (number);

-- name: add_beliefs
INSERT INTO beliefs AS b (workspace_id, public_id, conclusion_id, observer_id, observed_id, standing, verbatim,
                          valid_from, last_said_at, session_id, times)
SELECT $workspace, *, 1 FROM unnest(
    $public_ids::text[], $conclusions::bigint[], $observers::bigint[], $observed::bigint[], $importances::smallint[],
    $verbatim::boolean[], $times::timestamptz[], $times::timestamptz[], $sessions::bigint[]
)
ON CONFLICT (conclusion_id, observer_id) DO NOTHING
RETURNING b.public_id, b.standing, b.conclusion_id,
          (SELECT name FROM peers WHERE id = b.observer_id) AS observer_name,
          (SELECT name FROM peers WHERE id = b.observed_id) AS observed_name;

-- name: queue_for_reconciliation
-- One that is queued already gets a new id, so that a run in progress does not take it as done.
WITH queued AS (
    INSERT INTO unreconciled (observed_id, conclusion_id)
    SELECT observed_id, id FROM conclusions WHERE id = ANY($conclusions) AND level <> 'contradiction' ORDER BY id
    ON CONFLICT (conclusion_id) DO UPDATE SET id = DEFAULT, observed_id = excluded.observed_id
    RETURNING observed_id
)
SELECT DISTINCT observed_id FROM queued ORDER BY 1;

-- name: hide_covered_excerpts
-- Hides the excerpts that these notes cite, along with any that were merged into them. An excerpt may be only a clause
-- of the cited sentence. Each table is probed from the one before: left to choose with the statistics of emptied
-- tables, Postgres joins them in an order that takes minutes for 16 notes.
WITH covered AS MATERIALIZED (
    SELECT DISTINCT ON (sentence.id) sentence.id, coalesce(note.merged_into, note.id) AS head
    FROM (SELECT * FROM beliefs WHERE conclusion_id = ANY($conclusions) OFFSET 0) note,
    LATERAL (
        SELECT id FROM derivations
        WHERE conclusion_id = note.conclusion_id AND note.observer_id = ANY(audience) OFFSET 0
    ) d,
    LATERAL (SELECT * FROM supports WHERE derivation_id = d.id AND NOT borrowed OFFSET 0) cited,
    LATERAL (
        SELECT derivation_id FROM supports WHERE message_id = cited.message_id AND NOT borrowed
          AND span_start >= cited.span_start AND span_start < cited.span_end OFFSET 0
    ) same,
    LATERAL (SELECT conclusion_id FROM derivations WHERE id = same.derivation_id OFFSET 0) kept,
    LATERAL (
        SELECT * FROM beliefs WHERE conclusion_id = kept.conclusion_id AND observer_id = note.observer_id OFFSET 0
    ) sentence
    WHERE sentence.verbatim
      AND sentence.merged_into IS NULL AND sentence.retracted_at IS NULL AND NOT sentence.pinned
      AND sentence.id IS DISTINCT FROM note.merged_into
    -- If several notes cite one excerpt, prefer a note that is not an ending, and then one that has premises.
    ORDER BY sentence.id, (SELECT ending IS NOT NULL FROM conclusions WHERE id = note.conclusion_id),
             NOT EXISTS (SELECT FROM supports WHERE derivation_id = d.id AND premise_id IS NOT NULL), note.id
), moved AS MATERIALIZED (
    SELECT id, head FROM covered
    UNION ALL
    SELECT member.id, covered.head FROM covered JOIN beliefs member ON member.merged_into = covered.id
)
UPDATE beliefs v SET merged_into = moved.head FROM moved WHERE v.id = moved.id;

-- name: refresh
UPDATE beliefs b SET times = sum.times, valid_from = sum.first, last_said_at = sum.last, session_id = sum.session
FROM (
    SELECT DISTINCT unnest(ARRAY[id, merged_into]) AS id FROM beliefs WHERE conclusion_id = ANY($conclusions)
) touched,
LATERAL (
    SELECT count(DISTINCT d.telling) + count(*) FILTER (WHERE d.asserted) AS times,
           min(d.said_at) AS first, max(d.said_at) AS last,
           (array_agg(CASE WHEN cardinality(d.session_ids) = 1 THEN d.session_ids[1]
                           ELSE (SELECT session_id FROM messages WHERE id = d.telling) END ORDER BY d.id))[1] AS session
    FROM (SELECT * FROM beliefs WHERE id = touched.id OR merged_into = touched.id OFFSET 0) member,
    LATERAL (
        SELECT * FROM derivations WHERE conclusion_id = member.conclusion_id AND member.observer_id = ANY(audience) OFFSET 0
    ) d
) sum
WHERE b.id = touched.id AND sum.times > 0
  AND (b.times, b.valid_from, b.last_said_at, b.session_id) IS DISTINCT FROM (sum.times::integer, sum.first, sum.last, sum.session);

-- name: count_ungrounded
INSERT INTO ungrounded_counts AS counts (workspace_id, count) VALUES ($workspace, $count)
ON CONFLICT (workspace_id) DO UPDATE SET count = counts.count + excluded.count;
