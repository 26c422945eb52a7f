-- name: message_keys
SELECT id FROM (/*listing*/) m ORDER BY id DESC LIMIT $most;

-- name: conclusion_keys
SELECT conclusion_id FROM (/*listing*/) b ORDER BY id DESC LIMIT $most;
