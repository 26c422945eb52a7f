-- What the index is known to hold. The context service alone writes this table.
--
-- Each collection keeps the same generation and watermark in a marker point. A marker that is
-- missing or differs reveals that one of the two stores was wiped or restored.
CREATE TABLE index_collections (
    kind       text PRIMARY KEY,
    generation text NOT NULL,
    watermark  bigint NOT NULL,
    -- The encoder's name and, for an embedder, its vector for a fixed sentence: a name alone
    -- does not tell two models apart.
    encoder    text NOT NULL,
    probe      real[] NOT NULL
);
