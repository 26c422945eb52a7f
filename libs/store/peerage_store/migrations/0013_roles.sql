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
