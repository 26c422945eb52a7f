-- How like a belief was to the closest one that its observer already held; -1 if there was none.
-- Reconciling finds it anyway, and a dream reads the least familiar first.
CREATE TABLE familiarity (
    belief_id  bigint PRIMARY KEY REFERENCES beliefs ON DELETE CASCADE,
    similarity real NOT NULL
);
