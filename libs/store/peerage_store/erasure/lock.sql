-- Advisory lock keys are shared by the database: workspaces take the negative ones.

-- name: share
SELECT pg_advisory_xact_lock_shared(-$workspace::bigint);

-- name: exclude
SELECT pg_advisory_xact_lock(-$workspace::bigint);
