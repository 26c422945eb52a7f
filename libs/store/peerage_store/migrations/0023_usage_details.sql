-- Each is a part of what the row already counts, so 0.1.0 can go on adding to the same rows.
ALTER TABLE usage
    ADD COLUMN cached_tokens    bigint NOT NULL DEFAULT 0,
    ADD COLUMN thinking_tokens  bigint NOT NULL DEFAULT 0,
    ADD COLUMN estimated_calls  bigint NOT NULL DEFAULT 0,
    ADD COLUMN abandoned_calls  bigint NOT NULL DEFAULT 0,
    ADD COLUMN abandoned_tokens bigint NOT NULL DEFAULT 0;
