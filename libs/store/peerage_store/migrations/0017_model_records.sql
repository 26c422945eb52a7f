-- How well each model's notes have stood up to the checks. See peerage_deriver/extraction/trust.py.
CREATE TABLE model_records (
    workspace_id   bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    model          text NOT NULL,
    notes          integer NOT NULL,
    refused        integer NOT NULL,
    replies        integer NOT NULL,
    faulty_replies integer NOT NULL,
    plain_facts    integer NOT NULL,
    missed         integer NOT NULL,
    -- The sessions that it has read on trial. NULL once the trial is over.
    trial          bigint[],
    PRIMARY KEY (workspace_id, model)
);
