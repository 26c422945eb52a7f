-- The conclusions that have gained a holder and are yet to be compared with the rest. A cursor
-- over conclusion ids would miss an old wording that a new observer has just heard.
CREATE TABLE unreconciled (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    observed_id   bigint NOT NULL,
    conclusion_id bigint NOT NULL UNIQUE REFERENCES conclusions ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX unreconciled_in_order ON unreconciled (observed_id, id);
