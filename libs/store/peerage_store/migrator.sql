-- name: try_lock
SELECT pg_try_advisory_xact_lock(hashtextextended('peerage migrator', 0));

-- name: release_snapshot
-- With no parameters this goes as a simple query, which also ends the last one's snapshot.
SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_stat_clear_snapshot();

-- name: set_lock_timeout
SELECT set_config('lock_timeout', $timeout, true);

-- name: open_ledger
-- Version 0.1.0 blocks on this lock with a snapshot open, so it is never held during an index build.
SELECT pg_advisory_xact_lock(hashtextextended('peerage migrations', 0));
CREATE TABLE IF NOT EXISTS migrations (
    name       text PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- name: ledger
-- Migration 0011 renames it.
SELECT coalesce(to_regclass('applied_migrations'), to_regclass('migrations'))::text;

-- name: applied
SELECT name FROM /*ledger*/;

-- name: record
INSERT INTO /*ledger*/ (name) VALUES ($name);

-- name: index_is_valid
SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass($index);

-- name: drop_index
DROP INDEX CONCURRENTLY IF EXISTS /*index*/;

-- name: blocker
SELECT format('PostgreSQL process %s (%s)', other.pid, coalesce(nullif(other.application_name, ''), 'unnamed'))
FROM pg_stat_activity own JOIN pg_stat_activity other ON other.pid = ANY(pg_blocking_pids(own.pid))
WHERE own.datname = current_database() AND own.application_name LIKE 'peerage-migrator/%' AND own.wait_event_type = 'Lock'
ORDER BY other.xact_start LIMIT 1;
