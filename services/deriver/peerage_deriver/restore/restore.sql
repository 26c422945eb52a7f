-- name: beliefs
SELECT given, b.id, b.conclusion_id, b.observer_id, b.observed_id,
       ARRAY(SELECT observer_id FROM beliefs WHERE conclusion_id = b.conclusion_id) AS holders
FROM unnest($ids::text[]) given, LATERAL (SELECT restored_belief($workspace, given) AS id OFFSET 0) found
JOIN beliefs b USING (id);

-- name: messages
SELECT given, m.id, m.session_id, char_length(m.content) AS length
FROM unnest($ids::text[]) given, LATERAL (SELECT restored_message($workspace, given) AS id OFFSET 0) found
JOIN messages m USING (id);

-- name: conclusion
INSERT INTO conclusions (workspace_id, observed_id, content, repeat_key, level, kind, origin, model, confidence,
                         event_date, expires_at, trace_id, created_at, attribute, entities, project, cues, ending)
VALUES ($workspace, $observed, $content, $key, $level, $kind, $origin, $model, $confidence, $event_date, $expires_at,
        $trace, $created_at, $attribute, $entities, $project, $cues, $ending)
RETURNING id;

-- name: derivations_of
SELECT telling, said_at, audience FROM derivations WHERE conclusion_id = $conclusion;

-- name: is_kept_verbatim
SELECT EXISTS (
    SELECT FROM jsonb_to_recordset($supports) AS given (message bigint, start integer, "end" integer)
    JOIN supports s ON (s.message_id, s.span_start, s.span_end) = (given.message, given.start, given."end")
    JOIN derivations d ON d.id = s.derivation_id AND d.audience @> $audience::bigint[]
    JOIN conclusions c ON c.id = d.conclusion_id AND c.origin = 'verbatim'
);

-- name: mark_for_repair
UPDATE conclusions SET repeat_key = substring(repeat_key FOR 16) WHERE id = $conclusion;

-- name: derivation
WITH made AS (
    INSERT INTO derivations (conclusion_id, audience, session_ids, said_at, telling)
    VALUES ($conclusion, $audience, $sessions, $said_at, $telling) RETURNING id
)
INSERT INTO supports (derivation_id, message_id, span_start, span_end, borrowed, premise_id)
SELECT made.id, s.* FROM made,
     jsonb_to_recordset($supports) AS s (message bigint, start integer, "end" integer, borrowed boolean, premise bigint);

-- name: belief
-- Its dates and counts are filled in from the derivations afterwards.
WITH made AS (
    INSERT INTO beliefs (public_id, workspace_id, conclusion_id, observer_id, observed_id, standing, verbatim, learned_at,
                         times, valid_from, last_said_at, retracted_at, pinned, unpinned_standing)
    VALUES (CASE WHEN EXISTS (SELECT FROM beliefs WHERE public_id = $id::text) THEN substitute_id($workspace, $id) ELSE $id END,
            $workspace, $conclusion, $observer, $observed, $standing, $verbatim, $learned_at, 1, $learned_at, $learned_at,
            $retracted_at, $pinned, $unpinned_standing)
    ON CONFLICT (conclusion_id, observer_id) DO NOTHING RETURNING *
), fields AS (
    INSERT INTO card_fields (observer_id, observed_id, belief_id, name, type, value)
    SELECT observer_id, observed_id, id, f.* FROM made, unnest($names::text[], $types::text[], $values::jsonb[]) f
), history AS (
    INSERT INTO audit_log (workspace_id, peer_id, ids, restored, action, happened_at, actor)
    SELECT workspace_id, observed_id, ARRAY[public_id], true, change.*
    FROM made, unnest($actions::text[], $moments::timestamptz[], $actors::text[]) change (action, moment, actor)
    WHERE NOT EXISTS (SELECT FROM audit_log WHERE ids @> ARRAY[made.public_id COLLATE "default"] AND happened_at = change.moment)
)
INSERT INTO dreams AS d (observed_id, observer_id, dreamed_through) SELECT observed_id, observer_id, id FROM made WHERE $dreamed
ON CONFLICT (observed_id, observer_id) DO UPDATE SET dreamed_through = greatest(d.dreamed_through, excluded.dreamed_through);

-- name: link
-- A belief that is linked, or that a user has changed here, keeps its state. The rest keeps an
-- edited file from making a chain of merges or a circle of successors.
WITH RECURSIVE successors (id) AS (
    SELECT $successor::bigint UNION SELECT b.replaced_by FROM successors JOIN beliefs b USING (id)
)
UPDATE beliefs b SET merged_into = $head, replaced_by = $successor, replaced_at = $replaced_at
WHERE id = $belief AND merged_into IS NULL AND replaced_by IS NULL
  AND NOT EXISTS (
      SELECT FROM audit_log WHERE ids @> ARRAY[b.public_id COLLATE "default"] AND workspace_id = b.workspace_id AND NOT restored
  )
  AND NOT EXISTS (SELECT FROM successors WHERE id = $belief)
  AND ($head::bigint IS NULL OR $head <> $belief
       AND NOT EXISTS (SELECT FROM beliefs WHERE id = $head AND merged_into IS NOT NULL)
       AND NOT EXISTS (SELECT FROM beliefs WHERE merged_into = $belief))
RETURNING true;

-- name: card
INSERT INTO cards (workspace_id, observer_id, observed_id, lines, set_at)
VALUES ($workspace, $observer, $observed, $lines, $set_at) ON CONFLICT DO NOTHING RETURNING true;

-- name: last_input
SELECT public_id, created_at FROM live_messages
WHERE session_id = $session AND position = $position
  AND $count = (SELECT count(*) FROM messages WHERE session_id = $session AND position <= $position);

-- name: summary
INSERT INTO summaries (session_id, long, last_position, workspace_id, last_message_id, last_said_at, content,
                       token_count, model, witnesses, structured, created_at)
VALUES ($session, $long, $position, $workspace, $last_message_id, $last_said_at, $content, $token_count, $model,
        $witnesses, $structured, $created_at)
ON CONFLICT DO NOTHING RETURNING true;

-- name: file_entries
INSERT INTO file_entries (digest, message_id) SELECT unnest($digests::bytea[]), $message
ON CONFLICT DO NOTHING RETURNING true;
