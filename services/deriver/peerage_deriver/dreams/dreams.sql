-- name: request
INSERT INTO dreams AS d (observed_id, observer_id, asked, asked_revision, session_id)
VALUES ($observed, $observer, $asked, 1, $session)
ON CONFLICT (observed_id, observer_id) DO UPDATE SET
    asked = CASE WHEN d.asked = 'full' THEN 'full' ELSE excluded.asked END,
    asked_revision = d.asked_revision + 1,
    session_id = CASE WHEN d.asked IS NULL OR d.session_id = excluded.session_id THEN excluded.session_id END,
    dreamed_through = CASE WHEN $rebuild AND excluded.asked = 'full' THEN 0 ELSE d.dreamed_through END,
    card_inputs = CASE WHEN NOT $rebuild THEN d.card_inputs END;

-- name: fresh
-- The beliefs that no dream has read. Inferences do not count, or each dream would trigger another.
SELECT b.id, b.conclusion_id, b.observer_id, b.session_id, b.learned_at
FROM (/*listing*/) b
LEFT JOIN dreams d ON (d.observed_id, d.observer_id) = (b.observed_id, b.observer_id)
LEFT JOIN sessions s ON s.id = b.session_id
WHERE b.id > coalesce(d.dreamed_through, 0) AND b.level = 'explicit'
  AND coalesce((s.configuration->'dream'->>'enabled')::boolean, $enabled);

-- name: waiting_observers
-- Each observer who has something new or has asked; those who asked come first.
SELECT observer_id, coalesce(fresh.count, 0) AS fresh, now() - fresh.newest AS idle,
       d.asked, coalesce(d.asked_revision, 0) AS asked_revision, d.session_id, d.card_inputs
FROM (SELECT observer_id, count(*), max(learned_at) AS newest FROM (/*fresh*/) b GROUP BY 1) fresh
FULL JOIN (SELECT * FROM dreams WHERE observed_id = $observed) d USING (observer_id)
JOIN peers observer ON observer.id = observer_id AND observer.erasure_id IS NULL
WHERE fresh.count > 0 OR d.asked IS NOT NULL
ORDER BY d.asked IS NULL, observer_id;

-- name: unreconciled
SELECT EXISTS (SELECT FROM unreconciled WHERE observed_id = $observed);

-- name: page
SELECT * FROM (/*fresh*/) b WHERE b.observer_id = $observer ORDER BY b.id LIMIT $limit;

-- name: belief_hashes
-- Observers with equal hashes hold the same conclusions, so one dream serves them all.
SELECT observer_id, sha256(string_agg(int8send(conclusion_id), '' ORDER BY conclusion_id)) AS whole,
       sha256(string_agg(int8send(conclusion_id), '' ORDER BY conclusion_id) FILTER (WHERE level = 'explicit')) AS explicit
FROM (/*listing*/) b GROUP BY 1;

-- name: recent_inferences
-- The newest inferences, and the two sides of each contradiction.
SELECT coalesce(s.premise_id, b.conclusion_id) AS conclusion_id, CASE WHEN s.premise_id IS NOT NULL THEN b.id END AS contradiction
FROM (
    SELECT * FROM (/*listing*/) b WHERE b.level <> 'explicit' ORDER BY b.level <> 'contradiction', b.id DESC LIMIT $limit
) b
LEFT JOIN derivations d ON b.level = 'contradiction' AND d.conclusion_id = b.conclusion_id
LEFT JOIN supports s ON s.derivation_id = d.id;

-- name: mark_dreamed
INSERT INTO dreams AS d (observed_id, observer_id, dreamed_through)
SELECT $observed, observer_id, max(id) FROM beliefs
WHERE conclusion_id = ANY($conclusions) AND observer_id = ANY($observers) GROUP BY observer_id
ON CONFLICT (observed_id, observer_id) DO UPDATE SET dreamed_through = greatest(d.dreamed_through, excluded.dreamed_through);

-- name: update_requests
-- A request that arrived during the dream stays as it is.
UPDATE dreams d SET asked = $asked, session_id = CASE WHEN $asked::text = 'full' THEN d.session_id END,
                    card_inputs = coalesce($card_inputs, d.card_inputs)
FROM unnest($observers::bigint[], $revisions::bigint[]) AS seen (observer, revision)
WHERE d.observed_id = $observed AND d.observer_id = seen.observer AND d.asked_revision = seen.revision;

-- name: familiarity
SELECT belief_id, similarity FROM familiarity WHERE belief_id = ANY($beliefs);
