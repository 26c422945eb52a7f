-- name: create_missing
INSERT INTO peers (workspace_id, name) SELECT $workspace, unnest($names::text[])
ON CONFLICT DO NOTHING RETURNING id;

-- name: keys
-- The lock has an erasure or a merge of these peers wait for this transaction.
SELECT named.name, p.id, p.name AS kept_name
FROM peers named JOIN peers p ON p.id = coalesce(named.merged_into, named.id)
WHERE named.workspace_id = $workspace AND named.name = ANY($names) AND named.erasure_id IS NULL
  AND p.erasure_id IS NULL AND p.merged_into IS NULL
ORDER BY p.id FOR KEY SHARE OF p;

-- name: get
SELECT * FROM profiled_peers WHERE id = $peer;
