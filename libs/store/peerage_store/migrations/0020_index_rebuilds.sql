-- While a collection is rebuilt, the generation before it goes on serving.
ALTER TABLE index_collections
    ADD COLUMN layout integer NOT NULL DEFAULT 1,
    ADD COLUMN previous_generation text NOT NULL DEFAULT '',
    ADD COLUMN previous_encoder text NOT NULL DEFAULT '',
    ADD COLUMN previous_probe real[] NOT NULL DEFAULT '{}';

-- A write to the index takes any slot that is free, and counts itself both here and in the slot's
-- marker. Version 0.1.0 counts all of its writes in index_collections, which is slot 0.
CREATE TABLE index_slots (
    kind       text NOT NULL,
    generation text NOT NULL,
    slot       integer NOT NULL,
    watermark  bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, generation, slot)
) WITH (fillfactor = 50);

-- For each session or peer, while a rebuild runs.
CREATE TABLE index_rebuilds (
    kind    text NOT NULL,
    subject bigint NOT NULL,
    -- How far the previous generation has got.
    cursor  bigint NOT NULL,
    -- How far it had got when the rebuild began. The new one must get there before it serves.
    target  bigint NOT NULL,
    PRIMARY KEY (kind, subject)
);
