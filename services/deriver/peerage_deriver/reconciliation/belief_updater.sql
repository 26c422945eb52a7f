-- name: merge
-- The whole group takes the earlier of the two replacements, and its head takes the higher importance.
WITH ended AS (
    SELECT replaced_by, replaced_at FROM beliefs WHERE id IN ($member, $head) ORDER BY replaced_at NULLS LAST LIMIT 1
)
UPDATE beliefs b SET
    merged_into = nullif($head, b.id), replaced_by = ended.replaced_by, replaced_at = ended.replaced_at,
    standing = CASE WHEN b.id = $head THEN (SELECT max(standing) FROM beliefs WHERE id IN ($member, $head)) ELSE b.standing END
FROM ended WHERE b.id IN ($member, $head) OR b.merged_into IN ($member, $head);

-- name: replace
-- The members are marked too: a read that is limited to some sessions may see them without their head.
UPDATE beliefs SET replaced_by = $successor, replaced_at = $at WHERE id = ANY($beliefs) OR merged_into = ANY($beliefs);

-- name: unsupported_inferences
-- The observer's inferences that rested on these beliefs, or on their sentences, and have no
-- sound derivation left. One that also draws on the successor is about the change, and stays.
WITH fallen AS (
    SELECT conclusion_id FROM beliefs WHERE id = ANY($beliefs) OR merged_into = ANY($beliefs)
), resting AS (
    SELECT derivation_id FROM supports WHERE premise_id IN (SELECT conclusion_id FROM fallen) AND NOT borrowed
    UNION
    SELECT same.derivation_id FROM fallen,
    LATERAL (SELECT id FROM conclusions WHERE id = fallen.conclusion_id AND level = 'explicit' OFFSET 0) c,
    LATERAL (SELECT id FROM derivations WHERE conclusion_id = c.id OFFSET 0) d,
    LATERAL (SELECT * FROM supports WHERE derivation_id = d.id AND NOT borrowed OFFSET 0) said,
    LATERAL (
        SELECT derivation_id FROM supports
        WHERE message_id = said.message_id AND span_start = said.span_start AND NOT borrowed OFFSET 0
    ) same
), heads AS (
    SELECT DISTINCT coalesce(b.merged_into, b.id) AS id FROM resting,
    LATERAL (SELECT conclusion_id FROM derivations WHERE id = resting.derivation_id OFFSET 0) d,
    LATERAL (SELECT id FROM conclusions WHERE id = d.conclusion_id AND level <> 'explicit' OFFSET 0) c,
    LATERAL (SELECT * FROM beliefs WHERE conclusion_id = c.id AND observer_id = $observer OFFSET 0) b
)
SELECT head.id FROM heads,
LATERAL (SELECT * FROM beliefs WHERE id = heads.id OFFSET 0) head,
LATERAL (SELECT level FROM conclusions WHERE id = head.conclusion_id OFFSET 0) c
WHERE head.replaced_by IS NULL AND head.retracted_at IS NULL AND NOT head.pinned AND head.id <> $successor
  AND NOT EXISTS (
      SELECT FROM beliefs member
      JOIN derivations d ON d.conclusion_id = member.conclusion_id AND $observer = ANY(d.audience)
      WHERE (member.id = head.id OR member.merged_into = head.id)
        AND (
            d.id NOT IN (SELECT derivation_id FROM resting) AND NOT EXISTS (
                SELECT FROM supports s JOIN beliefs premise ON premise.conclusion_id = s.premise_id
                WHERE s.derivation_id = d.id AND NOT s.borrowed AND premise.observer_id = $observer AND premise.replaced_by IS NOT NULL
            )
            OR c.level <> 'contradiction' AND EXISTS (
                SELECT FROM supports s JOIN beliefs successor ON successor.id = $successor
                WHERE s.derivation_id = d.id AND NOT s.borrowed AND (
                    s.premise_id = successor.conclusion_id
                    OR s.message_id IN (SELECT telling FROM derivations WHERE conclusion_id = successor.conclusion_id)
                )
            )
        )
  );

-- name: for_events
SELECT public_id, standing, observer_name, observed_name FROM belief_notes WHERE id = ANY($beliefs) ORDER BY id;
