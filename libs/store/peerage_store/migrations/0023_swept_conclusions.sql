-- Its points have been deleted once. The row stays until the next erasure deletes them again,
-- because an indexer that had already read the conclusion may have written them back.
ALTER TABLE dropped_conclusions ADD COLUMN swept boolean NOT NULL DEFAULT false;
CREATE INDEX dropped_conclusions_unswept ON dropped_conclusions (conclusion_id) WHERE NOT swept;
