-- name: is_erasing_or_merging
SELECT EXISTS (SELECT FROM erasures WHERE workspace_id = $workspace AND completed_at IS NULL)
    OR EXISTS (SELECT FROM work WHERE workspace_id = $workspace AND kind = 'merge_memory' AND due_at IS NOT NULL);

-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('peerage restore', $workspace));
