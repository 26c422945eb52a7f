-- name: lock_migrations
SELECT pg_advisory_xact_lock(hashtextextended('peerage migrations', 0));

-- name: create_migrations
CREATE TABLE IF NOT EXISTS migrations (
    name       text PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- name: has_migrations
SELECT to_regclass('migrations') IS NOT NULL;

-- name: applied_migrations
SELECT name FROM migrations;

-- name: record_migration
INSERT INTO migrations (name) VALUES ($name);
