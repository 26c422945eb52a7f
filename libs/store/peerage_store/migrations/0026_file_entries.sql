-- Which upload each entry of a memory file was learned from, so that a later upload adds nothing.
-- The deriver writes it. The digest is keyed, and goes with its message.
CREATE TABLE file_entries (
    digest     bytea NOT NULL,
    message_id bigint NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (digest, message_id)
);
CREATE INDEX file_entries_by_message ON file_entries (message_id);
