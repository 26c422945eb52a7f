-- A repeat key is now 24 bytes long. One of 16 bytes marks a conclusion to which version 0.1.0 may
-- have joined other wordings. The deriver repairs those once the upgrade is finished.
CREATE INDEX CONCURRENTLY conclusions_to_repair ON conclusions (observed_id, id) WHERE length(repeat_key) = 16;
