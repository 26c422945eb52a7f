-- Lets a search find the peers that its query names: "Ada" is `ada`, `Ada_Lovelace` or `ada@home`.
CREATE INDEX peers_by_first_name ON peers (workspace_id, substring(lower(name) FROM '^[^-_:.@ ]+'))
    WHERE erasure_id IS NULL;
