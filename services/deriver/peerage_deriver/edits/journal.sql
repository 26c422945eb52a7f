-- name: begin
-- The setting lasts for the transaction, and switches on the trigger that fills edited_beliefs.
INSERT INTO edits (public_id, belief_id, action) VALUES ($public_id, $belief, $action)
RETURNING *, set_config('peerage.edit', id::text, true);

-- name: record_assertions
UPDATE edits SET derivations = ARRAY(
    SELECT d.id FROM beliefs b, LATERAL (
        SELECT id FROM derivations WHERE conclusion_id = b.conclusion_id AND asserted AND b.observer_id = ANY(audience)
        ORDER BY id DESC LIMIT cardinality(array_positions($beliefs::bigint[], b.id))
    ) d WHERE b.id = ANY($beliefs)
) WHERE id = $edit;

-- name: close
-- Keeps of each belief only what changed, and works out what a reader would notice.
WITH compared AS (
    SELECT e.belief_id, e.before IS NULL AS made,
           (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(e.before)
            WHERE key = ANY($columns) AND value <> to_jsonb(b) -> key) AS changed,
           e.before IS NOT NULL AND num_nonnulls(was.merged_into, was.replaced_by, was.retracted_at) = 0
               AND (was.pinned OR c.expires_at > now()) IS NOT FALSE AS was_held,
           num_nonnulls(b.merged_into, b.replaced_by, b.retracted_at) = 0
               AND (b.pinned OR c.expires_at > now()) IS NOT FALSE AS is_held,
           (was.pinned, was.standing) <> (b.pinned, b.standing) AS repinned, b.pinned,
           was.retracted_at IS NULL AS was_unretracted, b.retracted_at IS NULL AS is_unretracted
    FROM edited_beliefs e
    JOIN beliefs b ON b.id = e.belief_id
    JOIN conclusions c ON c.id = b.conclusion_id,
    jsonb_populate_record(b, coalesce(e.before, '{}')) was
    WHERE e.edit_id = $edit
), untouched AS (
    DELETE FROM edited_beliefs e USING compared c
    WHERE e.edit_id = $edit AND e.belief_id = c.belief_id AND NOT c.made AND c.changed = '{}'
)
UPDATE edited_beliefs e SET before = CASE WHEN NOT c.made THEN c.changed END, effect = CASE
    WHEN c.is_held <> c.was_held THEN CASE WHEN c.is_held THEN 'gained' ELSE 'lost' END
    WHEN c.is_held AND c.repinned THEN CASE WHEN c.pinned THEN 'pinned' ELSE 'unpinned' END END
FROM compared c WHERE e.edit_id = $edit AND e.belief_id = c.belief_id AND (c.made OR c.changed <> '{}')
RETURNING e.belief_id, c.made,
          e.effect IS NOT DISTINCT FROM 'lost' OR c.was_unretracted > c.is_unretracted AS retired,
          e.effect IS NOT DISTINCT FROM 'gained' OR c.was_unretracted < c.is_unretracted AS revived;

-- name: stop
SELECT set_config('peerage.edit', '', true);

-- name: discard
DELETE FROM edits WHERE id = $edit;

-- name: find
SELECT e.*, b.observed_name FROM edits e JOIN belief_notes b ON b.id = e.belief_id
WHERE e.public_id = $public_id AND b.workspace_id = $workspace;

-- name: latest
SELECT * FROM edits WHERE belief_id = $belief AND action = $action AND NOT undone ORDER BY id DESC LIMIT 1;

-- name: effects
SELECT e.effect, b.* FROM edited_beliefs e, LATERAL (SELECT * FROM (/*listing*/) b WHERE b.id = e.belief_id OFFSET 0) b
WHERE e.edit_id = $edit AND e.effect IS NOT NULL
ORDER BY b.id <> $belief, b.level <> 'explicit', b.observer_id <> b.observed_id, b.id LIMIT $limit;

-- name: conflicting_edit
SELECT later.public_id FROM edited_beliefs own
JOIN edited_beliefs other ON other.belief_id = own.belief_id AND other.edit_id > own.edit_id
JOIN edits later ON later.id = other.edit_id AND NOT later.undone
WHERE own.edit_id = $edit ORDER BY later.id DESC LIMIT 1;

-- name: made
SELECT belief_id FROM edited_beliefs WHERE edit_id = $edit AND before IS NULL;

-- name: put_back
-- A belief that was linked to may since have been erased or merged. A link to a correction is left as it is, since
-- deleting the correction repairs it.
WITH done AS (UPDATE edits SET undone = true WHERE id = $edit)
UPDATE beliefs b SET (merged_into, replaced_by, replaced_at, retracted_at, pinned, standing, unpinned_standing) = (
    SELECT (SELECT nullif(coalesce(merged_into, id), b.id) FROM beliefs WHERE id = was.merged_into),
           coalesce(heir.belief_id, successor.id),
           CASE WHEN heir.belief_id IS NOT NULL THEN b.replaced_at WHEN successor.id IS NOT NULL THEN was.replaced_at END,
           was.retracted_at, was.pinned, was.standing, was.unpinned_standing
    FROM jsonb_populate_record(b, e.before) was LEFT JOIN beliefs successor ON successor.id = was.replaced_by
    LEFT JOIN edited_beliefs heir ON heir.edit_id = $edit AND heir.belief_id = b.replaced_by AND heir.before IS NULL
)
FROM edited_beliefs e WHERE e.edit_id = $edit AND e.belief_id = b.id AND e.before IS NOT NULL
RETURNING b.*, e.before ? 'retracted_at' AS turned;

-- name: undoable
SELECT e.public_id, e.made_at FROM edited_beliefs own JOIN edits e ON e.id = own.edit_id AND NOT e.undone
WHERE own.belief_id = $belief;

-- name: retracted_since
SELECT id FROM beliefs
WHERE observed_id = (SELECT observed_id FROM beliefs WHERE id = $belief) AND retracted_at > $moment AND merged_into IS NULL;

-- name: own_card_lines
SELECT DISTINCT unnest(lines) FROM cards WHERE observed_id = $observed AND observer_id = ANY($observers) ORDER BY 1;
