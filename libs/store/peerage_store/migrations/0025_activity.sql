-- Peers are listed by when they last spoke, which for an import is not the order of storing.

CREATE INDEX CONCURRENTLY messages_by_author_and_time ON messages (peer_id, created_at);
