-- name: set_metadata
UPDATE messages SET metadata = $metadata WHERE id = $message;
