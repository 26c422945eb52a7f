-- name: by_keys
SELECT * FROM belief_notes WHERE id = ANY($beliefs) ORDER BY observer_id <> observed_id, id;

-- name: alike
-- Each observer's counterpart of this belief: one with the same words, or else one from the same sentence. Beliefs in
-- any state are included, so that a retracted counterpart is not skipped in favour of a worse match.
WITH own AS MATERIALIZED (
    SELECT b.id, b.verbatim, b.observer_id, c.id AS conclusion_id, c.observed_id, c.level, c.attribute, c.project,
           c.event_date, c.ending, substring(c.repeat_key FOR 16) AS key
    FROM beliefs b JOIN conclusions c ON c.id = b.conclusion_id WHERE b.id = $belief OR b.merged_into = $belief
), found AS (
    SELECT c.id, 1 AS remove FROM own, LATERAL (
        SELECT * FROM conclusions
        WHERE observed_id = own.observed_id AND repeat_key BETWEEN own.key AND own.key || '\xffffffffffffffff'::bytea OFFSET 0
    ) c
    WHERE (own.id = $belief OR NOT own.verbatim)
      AND (c.project, c.event_date, c.ending) IS NOT DISTINCT FROM (own.project, own.event_date, own.ending)
    UNION
    SELECT c.id, 2 FROM own,
    LATERAL (SELECT id FROM derivations WHERE conclusion_id = own.conclusion_id AND own.observer_id = ANY(audience) OFFSET 0) d,
    LATERAL (SELECT * FROM supports WHERE derivation_id = d.id AND NOT borrowed OFFSET 0) cited,
    LATERAL (
        SELECT derivation_id FROM supports WHERE message_id = cited.message_id AND NOT borrowed
          AND span_start < cited.span_end AND cited.span_start < span_end OFFSET 0
    ) same,
    LATERAL (SELECT conclusion_id FROM derivations WHERE id = same.derivation_id OFFSET 0) other,
    LATERAL (SELECT * FROM conclusions WHERE id = other.conclusion_id OFFSET 0) c
    WHERE own.id = $belief AND own.level = 'explicit' AND c.level = 'explicit' AND c.observed_id = own.observed_id
      AND (c.attribute = own.attribute OR '' IN (c.attribute, own.attribute))
), nearest AS (
    SELECT coalesce(b.merged_into, b.id) AS id, rank() OVER (PARTITION BY b.observer_id ORDER BY found.remove) AS place
    FROM found, LATERAL (SELECT * FROM beliefs WHERE conclusion_id = found.id OFFSET 0) b
    WHERE still_supported(b.conclusion_id, b.observer_id)
)
SELECT head.* FROM (SELECT DISTINCT id FROM nearest WHERE place = 1 AND id <> $belief) other,
LATERAL (SELECT * FROM belief_notes WHERE id = other.id OFFSET 0) head
ORDER BY head.id;

-- name: retract
UPDATE beliefs SET retracted_at = now(), pinned = false,
                   standing = coalesce(unpinned_standing, standing), unpinned_standing = NULL
WHERE (id = ANY($heads) OR merged_into = ANY($heads)) AND retracted_at IS NULL;

-- name: unretract
-- Restores only what was retracted together with each head. The rest was retracted for other reasons.
UPDATE beliefs b SET retracted_at = NULL FROM beliefs head
WHERE head.id = ANY($heads) AND head.id = coalesce(b.merged_into, b.id) AND b.retracted_at = head.retracted_at
  AND (b.id = ANY($heads) OR b.merged_into = ANY($heads));

-- name: unlink
UPDATE beliefs SET merged_into = NULL, replaced_by = NULL, replaced_at = NULL WHERE id = $belief;

-- name: unlink_followers
-- What was replaced along with a belief comes back with it.
UPDATE beliefs SET replaced_by = NULL, replaced_at = NULL
WHERE (id = ANY($heads) OR merged_into = ANY($heads)) AND replaced_by = $successor;

-- name: pin
UPDATE beliefs SET pinned = $pinned,
                   standing = coalesce($importance::smallint, unpinned_standing, standing),
                   unpinned_standing = CASE WHEN $importance::smallint IS NOT NULL THEN coalesce(unpinned_standing, standing) END
WHERE id = $belief;

-- name: set_successor
UPDATE beliefs SET replaced_by = $successor, replaced_at = now() WHERE id = $belief;
