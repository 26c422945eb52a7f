-- name: peers_to_repair
SELECT p.workspace_id, p.id
FROM (SELECT DISTINCT observed_id FROM conclusions WHERE length(repeat_key) = 16) c
JOIN peers p ON p.id = c.observed_id AND p.erasure_id IS NULL AND p.merged_into IS NULL
WHERE NOT EXISTS (SELECT FROM work WHERE kind = 'repair_repeats' AND subject = p.id AND due_at IS NOT NULL);

-- name: unrepaired
SELECT * FROM conclusions WHERE observed_id = $observed AND length(repeat_key) = 16 ORDER BY id LIMIT $limit;

-- name: set_keys
UPDATE conclusions c SET repeat_key = given.key
FROM unnest($ids::bigint[], $keys::bytea[]) AS given (id, key) WHERE c.id = given.id;

-- name: merged
SELECT b.id, c.content, other.content AS head_content, other.id AS head_conclusion
FROM conclusions c
JOIN beliefs b ON b.conclusion_id = c.id
JOIN beliefs head ON head.id = b.merged_into
JOIN conclusions other ON other.id = head.conclusion_id AND other.origin = c.origin
WHERE c.id = ANY($conclusions);

-- name: wordings_to_join
SELECT own.content, other.content
FROM belief_notes own JOIN belief_notes other ON other.origin = own.origin AND (other.id = $head OR other.merged_into = $head)
WHERE own.id = $belief AND own.origin <> 'model' AND own.merged_into IS NULL;

-- name: unmerge
UPDATE beliefs b SET merged_into = NULL, replaced_by = head.replaced_by, replaced_at = head.replaced_at
FROM beliefs head WHERE b.id = ANY($beliefs) AND head.id = b.merged_into;

-- name: other_wordings
-- What rests on a message that is being erased is left to the purge.
SELECT d.*, s.span_start, s.span_end, m.session_id, m.position, said.wording,
       (SELECT coalesce(min(coalesce(unpinned_standing, standing)), 0) FROM beliefs WHERE conclusion_id = c.id) AS standing
FROM conclusions c
JOIN derivations d ON d.conclusion_id = c.id AND d.audience <> '{}'
JOIN supports s ON s.derivation_id = d.id AND NOT s.borrowed,
LATERAL (SELECT * FROM live_messages WHERE id = s.message_id OFFSET 0) m,
LATERAL (SELECT substr(m.content, s.span_start + 1, s.span_end - s.span_start) AS wording) said
WHERE c.id = ANY($conclusions) AND said.wording <> c.content
ORDER BY d.id;

-- name: drop_derivations
DELETE FROM derivations WHERE id = ANY($derivations);

-- name: holders
SELECT *, still_supported(conclusion_id, observer_id) AS supported FROM beliefs WHERE conclusion_id = $conclusion;

-- name: newest_belief
SELECT coalesce(max(id), 0) FROM beliefs WHERE observed_id = $observed;

-- name: held
SELECT * FROM beliefs WHERE conclusion_id = $conclusion AND observer_id = ANY($observers);

-- name: is_cited
-- Whether a model's conclusion that the head stands for cites the belief's words.
SELECT EXISTS (
    SELECT FROM beliefs own,
    LATERAL (SELECT id FROM derivations WHERE conclusion_id = own.conclusion_id OFFSET 0) d,
    LATERAL (SELECT * FROM supports WHERE derivation_id = d.id OFFSET 0) said,
    LATERAL (
        SELECT derivation_id FROM supports WHERE message_id = said.message_id AND NOT borrowed
          AND said.span_start >= span_start AND said.span_start < span_end OFFSET 0
    ) cited,
    LATERAL (SELECT conclusion_id FROM derivations WHERE id = cited.derivation_id OFFSET 0) citing,
    LATERAL (SELECT * FROM beliefs WHERE conclusion_id = citing.conclusion_id AND NOT verbatim OFFSET 0) note
    WHERE own.id = $belief AND coalesce(note.merged_into, note.id) = $head
);

-- name: inherit
UPDATE beliefs b SET merged_into = $head, learned_at = old.learned_at, retracted_at = old.retracted_at,
                     replaced_by = CASE WHEN $head::bigint IS NULL THEN old.replaced_by END,
                     replaced_at = CASE WHEN $head::bigint IS NULL THEN old.replaced_at END
FROM beliefs old WHERE b.id = $belief AND old.id = $old;

-- name: move_to_heir
-- A card's value was read from the old words, so it stays only if the heir says the same.
WITH heir AS (
    SELECT coalesce(merged_into, id) AS id FROM beliefs WHERE id = $heir
), pin AS (
    UPDATE beliefs b SET pinned = true, standing = old.standing, unpinned_standing = old.unpinned_standing
    FROM heir, beliefs old WHERE b.id = heir.id AND old.id = $old AND old.pinned
), fields AS (
    UPDATE card_fields SET belief_id = $heir WHERE belief_id = $old AND $same
)
UPDATE beliefs b SET replaced_by = CASE WHEN b.replaced_by = $old THEN heir.id ELSE b.replaced_by END,
                     merged_into = CASE WHEN b.merged_into = $old AND $same THEN heir.id ELSE b.merged_into END
FROM heir WHERE (b.replaced_by = $old OR b.merged_into = $old) AND b.id <> heir.id AND heir.id <> $old;

-- name: take_id
UPDATE beliefs SET public_id = $public_id WHERE id = $belief;
