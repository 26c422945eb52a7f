-- name: workspace
SELECT erasure_epoch, EXISTS (SELECT FROM erasures WHERE workspace_id = w.id AND completed_at IS NULL) AS erasing
FROM workspaces w WHERE id = $workspace AND erasure_id IS NULL;

-- name: sources
-- Follows each derivation that the observer may see, and then those of its premises.
WITH RECURSIVE asked AS (
    SELECT conclusion_id, observer_id FROM beliefs WHERE public_id = ANY($beliefs)
), held AS (
    SELECT * FROM asked
    UNION
    SELECT s.premise_id, held.observer_id FROM held
    JOIN derivations d ON d.conclusion_id = held.conclusion_id AND held.observer_id = ANY(d.audience)
    JOIN supports s ON s.derivation_id = d.id AND s.premise_id IS NOT NULL
), reasons AS (
    SELECT d.id, d.session_ids, d.asserted FROM held
    JOIN derivations d ON d.conclusion_id = held.conclusion_id AND held.observer_id = ANY(d.audience)
)
SELECT (SELECT count(*) FROM asked) AS beliefs,
       ARRAY(SELECT DISTINCT unnest(session_ids) FROM reasons) AS sessions,
       ARRAY(SELECT id FROM reasons WHERE asserted) AS assertions,
       ARRAY(SELECT DISTINCT unnest(ARRAY[held.observer_id, c.observed_id])
             FROM held JOIN conclusions c ON c.id = held.conclusion_id) AS peers,
       ARRAY(SELECT DISTINCT m.public_id
             FROM reasons JOIN supports s ON s.derivation_id = reasons.id JOIN messages m ON m.id = s.message_id) AS messages;

-- name: intact
-- A purge drops a summary before it deletes the messages. So a summary that read an erased message
-- is either gone, or still has that message's tombstone before its end.
SELECT cardinality($sessions::bigint[]) = (SELECT count(*) FROM sessions WHERE id = ANY($sessions) AND erasure_id IS NULL)
   AND cardinality($peers::bigint[]) = (SELECT count(*) FROM peers WHERE id = ANY($peers) AND erasure_id IS NULL)
   AND cardinality($messages::text[]) = (SELECT count(*) FROM live_messages WHERE public_id = ANY($messages))
   AND NOT EXISTS (SELECT FROM erasures WHERE workspace_id = $workspace AND corrections <> '{}' AND corrections && $assertions)
   AND NOT EXISTS (
       SELECT FROM unnest($summarized::bigint[], $positions::bigint[], $times::timestamptz[]) AS read (session, position, time)
       WHERE NOT EXISTS (
           SELECT FROM summaries WHERE (session_id, last_position, created_at) = (read.session, read.position, read.time)
       ) OR EXISTS (
           SELECT FROM messages m JOIN peers p ON p.id = m.peer_id
           WHERE m.session_id = read.session AND m.position <= read.position
             AND (m.erasure_id IS NOT NULL OR p.erasure_id IS NOT NULL)
       )
   );

-- name: any_merged
SELECT EXISTS (SELECT FROM peers WHERE id = ANY($peers) AND merged_into IS NOT NULL);
