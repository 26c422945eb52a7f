-- The dispatcher's indexes, keyed by expressions so that no other index can stand in for them. Whenever its statistics
-- lag, Postgres would serve a condition on due_at from work_open, or one on workspace_id from work_by_workspace, since
-- those are smaller. Each pass would then read all open work, once for each kind.

CREATE INDEX CONCURRENTLY work_by_turn ON work (
    kind, (workspace_id + 0), (CASE WHEN lease IS NULL AND (waiting IS NULL OR kind = 'deliver_webhook') THEN due_at END), subject
)
WHERE CASE WHEN lease IS NULL AND (waiting IS NULL OR kind = 'deliver_webhook') THEN due_at END IS NOT NULL;

CREATE INDEX CONCURRENTLY work_by_waking ON work (
    (CASE WHEN lease IS NULL AND waiting IS NOT NULL AND kind <> 'deliver_webhook' THEN due_at END)
)
WHERE CASE WHEN lease IS NULL AND waiting IS NOT NULL AND kind <> 'deliver_webhook' THEN due_at END IS NOT NULL;

-- No release has used these.
DROP INDEX work_in_turn, work_parked_until;
