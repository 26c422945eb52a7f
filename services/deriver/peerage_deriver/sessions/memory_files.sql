-- name: learned_elsewhere
SELECT e.digest, e.message_id FROM file_entries e JOIN live_messages m ON m.id = e.message_id
WHERE e.digest = ANY($digests) AND m.id <> $message AND m.peer_id = $author AND m.audience @> $audience::bigint[];

-- name: uploads
SELECT id, content FROM messages WHERE id = ANY($messages);

-- name: claim
INSERT INTO file_entries (digest, message_id) SELECT unnest($digests::bytea[]), $message ON CONFLICT DO NOTHING;
