-- name: lock_migrations
SELECT pg_advisory_xact_lock(hashtextextended('peerage migrations', 0));

-- name: create_migrations
CREATE TABLE IF NOT EXISTS migrations (
    name       text PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- name: planner_settings
-- A plan outlives the statistics behind it: a scan that suits a new, empty table would be kept while
-- an import fills it. And compiling a query costs more than any of these queries takes.
SET enable_seqscan = off; SET jit = off;

-- name: array_types
SELECT NULL::bigint[], NULL::integer[], NULL::smallint[], NULL::real[], NULL::boolean[], NULL::bytea[],
       NULL::jsonb[], NULL::date[], NULL::timestamptz[], NULL::record[];

-- name: has_migrations
SELECT to_regclass('migrations') IS NOT NULL;

-- name: applied_migrations
SELECT name FROM migrations;

-- name: record_migration
INSERT INTO migrations (name) VALUES ($name);
