-- name: end_old_leases
UPDATE work SET lease = NULL, lease_until = NULL, published_at = NULL, due_at = now()
WHERE due_at IS NOT NULL AND lease IS NOT NULL AND lease IS DISTINCT FROM signed_lease;
