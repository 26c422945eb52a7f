-- A peer's role and display name, where a caller has set them. They are not columns of `peers`,
-- because version 0.1.0 holds prepared statements that select all of that table's columns. Nor
-- are they in its `configuration`, where 0.1.0 refuses a key that it does not know.
CREATE TABLE peer_profiles (
    peer_id      bigint PRIMARY KEY REFERENCES peers ON DELETE CASCADE,
    -- 'person' or 'assistant'. If it is empty, the role is taken from the peer's name.
    role         text NOT NULL,
    display_name text NOT NULL
);

CREATE VIEW profiled_peers AS
SELECT p.*, coalesce(f.role, '') AS role, coalesce(f.display_name, '') AS display_name
FROM peers p LEFT JOIN peer_profiles f ON f.peer_id = p.id;

-- A peerage.v1.ToolActivity, if the message is a tool call or result. `content` then holds a
-- readable text of it. No table is rewritten.
ALTER TABLE messages ADD COLUMN tool jsonb;

-- Whether the message is a piece of an uploaded document.
ALTER TABLE messages ADD COLUMN from_document boolean NOT NULL DEFAULT false;

-- Talk and documents never share a conclusion, so any one of its own spans tells which it is from.
CREATE FUNCTION is_from_document(conclusion bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT coalesce((
        SELECT m.from_document FROM derivations d
        JOIN supports s ON s.derivation_id = d.id AND NOT s.borrowed
        JOIN messages m ON m.id = s.message_id
        WHERE d.conclusion_id = conclusion LIMIT 1
    ), false)
$$;

-- live_messages with those columns. The older view cannot gain them while 0.1.0 may be running.
CREATE VIEW live_turns AS
SELECT m.*, s.name AS session_name, p.name AS peer_name
FROM messages m
JOIN sessions s ON s.id = m.session_id AND s.erasure_id IS NULL
JOIN peers p ON p.id = m.peer_id AND p.erasure_id IS NULL
WHERE m.erasure_id IS NULL;
