-- name: message_keys
SELECT id FROM (/*listing*/) m ORDER BY id DESC LIMIT $most;

-- name: conclusion_keys
SELECT conclusion_id FROM (/*listing*/) b ORDER BY id DESC LIMIT $most;

-- name: visible_messages
SELECT id FROM (/*listing*/) m WHERE id = ANY($keys);

-- name: named_peers
-- A word that starts several peers' ids, as "user" may, names none of them.
SELECT word, min(peer.id) AS id
FROM unnest((SELECT $words::text[])) AS word,
LATERAL (
    SELECT coalesce(merged_into, id) AS id FROM peers
    WHERE workspace_id = $workspace AND erasure_id IS NULL
      AND substring(lower(name) FROM '^[^-_:.@ ]+') = word
    LIMIT 8
) peer
GROUP BY word HAVING count(DISTINCT peer.id) = 1;
