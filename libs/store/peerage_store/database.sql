-- name: planner_settings
-- A plan outlives the statistics behind it: a scan that suits a new, empty table would be kept while
-- an import fills it. And compiling a query costs more than any of these queries takes.
SET enable_seqscan = off; SET jit = off;

-- name: array_types
SELECT NULL::bigint[], NULL::integer[], NULL::smallint[], NULL::real[], NULL::boolean[], NULL::bytea[],
       NULL::jsonb[], NULL::date[], NULL::timestamptz[], NULL::record[];
