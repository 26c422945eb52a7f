-- What a model says about each note that it writes. The new text is on the conclusion's own row,
-- so it has the same audience and goes when the conclusion does. No table is rewritten.

ALTER TABLE conclusions
    -- What it tells of, such as "home city".
    ADD COLUMN attribute text NOT NULL DEFAULT '',
    ADD COLUMN entities  text[] NOT NULL DEFAULT '{}',
    -- The one project that it is limited to.
    ADD COLUMN project   text NOT NULL DEFAULT '',
    -- Situations in which it matters.
    ADD COLUMN cues      text[] NOT NULL DEFAULT '{}',
    -- 'over' or 'forget' if it only says that other conclusions stopped. It expires when it is said.
    ADD COLUMN ending    text;

ALTER TABLE unreconciled
    -- The conclusions that the model had before it when it wrote this one.
    ADD COLUMN compared bigint[] NOT NULL DEFAULT '{}',
    -- Those that it said this one replaces, in a window where it may have been told to say so.
    ADD COLUMN rivals   bigint[] NOT NULL DEFAULT '{}';

-- Messages that a model is to read again, because a note on them lost something that it drew on.
CREATE TABLE rereads (
    message_id bigint PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    session_id bigint NOT NULL,
    position   bigint NOT NULL
);
CREATE INDEX rereads_in_order ON rereads (session_id, position);

-- Every read of beliefs starts from this view. Version 0.1.0 holds prepared statements on
-- belief_details, which would fail if that view gained columns.
CREATE VIEW belief_notes AS
SELECT b.*, c.content, c.level, c.kind, c.origin, c.model, c.confidence, c.event_date,
       c.expires_at, c.trace_id, c.attribute, c.entities, c.project, c.cues, c.ending,
       observer.name AS observer_name, observed.name AS observed_name,
       (SELECT name FROM sessions WHERE id = b.session_id AND erasure_id IS NULL) AS session_name,
       (SELECT public_id FROM beliefs WHERE id = b.replaced_by) AS replaced_by_public_id
FROM beliefs b
JOIN conclusions c ON c.id = b.conclusion_id
JOIN peers observer ON observer.id = b.observer_id AND observer.erasure_id IS NULL AND observer.merged_into IS NULL
JOIN peers observed ON observed.id = b.observed_id AND observed.erasure_id IS NULL AND observed.merged_into IS NULL;
