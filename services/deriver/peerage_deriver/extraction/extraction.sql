-- name: with_many_ancestors
SELECT asked.id FROM unnest($conclusions::bigint[]) AS asked (id)
WHERE $most < (
    WITH RECURSIVE ancestors (id) AS (
        SELECT asked.id
        UNION
        SELECT s.premise_id FROM ancestors
        JOIN derivations d ON d.conclusion_id = ancestors.id
        JOIN supports s ON s.derivation_id = d.id AND s.premise_id IS NOT NULL
    )
    SELECT count(*) - 1 FROM ancestors
);

-- name: count_existing
SELECT count(*) FROM conclusions WHERE id = ANY($conclusions);

-- name: beliefs_of
SELECT id FROM beliefs WHERE conclusion_id = ANY($conclusions);

-- name: set_importance
UPDATE beliefs b SET standing = given.standing
FROM unnest($conclusions::bigint[], $importances::smallint[]) AS given (conclusion, standing)
WHERE b.conclusion_id = given.conclusion AND NOT b.pinned;

-- name: excerpts_in
SELECT d.id, c.id AS conclusion_id, c.confidence
FROM unnest($messages::bigint[], $starts::integer[], $ends::integer[]) AS read (message, first, last)
JOIN supports s ON s.message_id = read.message AND NOT s.borrowed AND s.span_start >= read.first AND s.span_start < read.last
JOIN derivations d ON d.id = s.derivation_id
JOIN conclusions c ON c.id = d.conclusion_id AND c.origin = 'verbatim';

-- name: count_plain_facts
SELECT count(DISTINCT conclusion_id) FROM (/*excerpts*/) e
WHERE confidence >= $sure AND EXISTS (SELECT FROM beliefs WHERE conclusion_id = e.conclusion_id AND standing > 0);

-- name: unhide_excerpts
-- The excerpt of a refused note is shown again, since another note that hides it may cover only part of it.
UPDATE beliefs b SET merged_into = NULL FROM beliefs head
WHERE b.conclusion_id IN (SELECT conclusion_id FROM (/*excerpts*/) e) AND head.id = b.merged_into AND NOT head.verbatim
RETURNING b.conclusion_id;

-- name: drop_unnoted_excerpts
-- Deletes the excerpts that the model chose not to note. One stays if a note hides it, or if a user has pinned or
-- retracted it or something derived from it.
DELETE FROM derivations d
WHERE d.id IN (SELECT id FROM (/*excerpts*/) e) AND d.conclusion_id <> ALL($spared)
  AND NOT EXISTS (
      SELECT FROM beliefs b
      WHERE b.conclusion_id = d.conclusion_id AND b.observer_id = ANY(d.audience)
        AND (b.merged_into IS NOT NULL OR b.pinned OR b.retracted_at IS NOT NULL)
  )
  AND NOT EXISTS (
      WITH RECURSIVE resting (id) AS (
          SELECT d.conclusion_id
          UNION
          SELECT above.conclusion_id FROM resting
          JOIN supports s ON s.premise_id = resting.id
          JOIN derivations above ON above.id = s.derivation_id
      )
      SELECT FROM resting JOIN beliefs b ON b.conclusion_id = resting.id
      WHERE resting.id <> d.conclusion_id AND (b.pinned OR b.retracted_at IS NOT NULL)
  )
RETURNING d.conclusion_id;

-- name: drop_notes_of_model
DELETE FROM derivations d USING conclusions c
WHERE d.id IN (SELECT s.derivation_id FROM messages m JOIN supports s ON s.message_id = m.id WHERE m.session_id = ANY($sessions))
  AND c.id = d.conclusion_id AND c.model = $model
  AND NOT EXISTS (SELECT FROM beliefs WHERE conclusion_id = c.id AND (pinned OR retracted_at IS NOT NULL))
RETURNING c.id;

-- name: record_compared
UPDATE unreconciled u SET compared = given.compared::bigint[], rivals = given.rivals::bigint[]
FROM unnest($conclusions::bigint[], $compared::text[], $rivals::text[]) AS given (conclusion, compared, rivals)
WHERE u.conclusion_id = given.conclusion;

-- name: unhidden_excerpts
SELECT DISTINCT b.conclusion_id
FROM supports s
JOIN derivations d ON d.id = s.derivation_id
JOIN beliefs b ON b.conclusion_id = d.conclusion_id
WHERE s.message_id = ANY($messages) AND NOT s.borrowed AND b.verbatim AND b.merged_into IS NULL AND b.retracted_at IS NULL;

-- name: next_rereads
SELECT min(position), max(position) FROM rereads
WHERE session_id = $session AND position <= $cursor
  AND position < (SELECT min(position) FROM rereads WHERE session_id = $session) + $turns;

-- name: has_rereads
SELECT EXISTS (SELECT FROM rereads WHERE session_id = $session);

-- name: drop_rereads
-- Deletes the entries that were just read, and earlier ones whose message has been erased.
DELETE FROM rereads r
WHERE r.session_id = $session AND r.position <= $through
  AND (r.message_id = ANY($messages) OR NOT EXISTS (SELECT FROM live_messages WHERE id = r.message_id));
