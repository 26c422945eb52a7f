-- name: ungrounded
SELECT coalesce(sum(count), 0)::bigint FROM ungrounded_counts;
