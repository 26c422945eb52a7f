-- name: planner_settings
-- Plans are cached, so a sequential scan that suits an empty table would still be used after an import has
-- filled it. JIT compilation takes longer than any of these queries.
SET enable_seqscan = off; SET jit = off;

-- name: array_types
SELECT NULL::bigint[], NULL::integer[], NULL::smallint[], NULL::real[], NULL::boolean[], NULL::bytea[],
       NULL::jsonb[], NULL::date[], NULL::timestamptz[], NULL::record[];
