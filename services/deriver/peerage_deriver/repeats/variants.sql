-- name: link
-- A key's first 16 bytes are its variant key. A key with no more than those awaits repair.
WITH asked AS (
    SELECT DISTINCT observed_id, substring(repeat_key FOR 16) AS key FROM conclusions WHERE id = ANY($conclusions)
), variants AS (
    SELECT b.id, b.pinned, b.merged_into, first_value(head.id) OVER (
        PARTITION BY b.observer_id, asked.observed_id, asked.key, c.level, c.origin, c.event_date, c.expires_at, c.project, c.ending,
                     is_from_document(c.id)
        ORDER BY head.pinned DESC, head.verbatim, head.id
    ) AS head
    FROM asked,
    LATERAL (
        SELECT * FROM conclusions
        WHERE observed_id = asked.observed_id AND repeat_key > asked.key
          AND repeat_key <= asked.key || '\xffffffffffffffff'::bytea
        OFFSET 0
    ) c,
    LATERAL (SELECT * FROM beliefs WHERE conclusion_id = c.id OFFSET 0) b,
    LATERAL (SELECT * FROM beliefs WHERE id = coalesce(b.merged_into, b.id) OFFSET 0) head
    WHERE head.replaced_by IS NULL AND head.retracted_at IS NULL
), later AS (
    SELECT id, head FROM variants
    WHERE merged_into IS NULL AND NOT pinned AND id NOT IN (SELECT head FROM variants)
)
UPDATE beliefs b SET merged_into = moving.head
FROM (
    SELECT id, head FROM later
    UNION ALL
    SELECT member.id, later.head FROM later JOIN beliefs member ON member.merged_into = later.id
) moving
WHERE b.id = moving.id
RETURNING b.conclusion_id;
