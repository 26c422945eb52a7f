-- An upgrade is finished when no process of the version before remains. Only then are new kinds of
-- data written, and from then on that version is kept out. See peerage_store/upgrade.py.

CREATE TABLE upgrades (
    version     text PRIMARY KEY,
    finished_at timestamptz
);
-- Version 0.1.0 applied all of its migrations in one transaction. Any other database is new.
INSERT INTO upgrades
SELECT '0.2.0', CASE WHEN count(DISTINCT applied_at) > 1 THEN now() END FROM migrations WHERE name < '0010';

CREATE FUNCTION admit_0_1_0() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    -- The lock makes the upgrade finish either before this transaction or after it.
    IF (SELECT finished_at IS NOT NULL FROM upgrades WHERE version = '0.2.0' FOR SHARE) THEN
        RAISE 'This database has been upgraded, and Peerage 0.1.0 can no longer use it. Run 0.2.0 or later.';
    END IF;
    RETURN true;
END
$$;

CREATE FUNCTION check_0_1_0_is_admitted() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM admit_0_1_0();
    RETURN NEW;
END
$$;

-- Every process of 0.1.0 reads `migrations` as it starts, so that is where it is stopped.
ALTER TABLE migrations RENAME TO applied_migrations;
CREATE VIEW migrations AS SELECT name, applied_at FROM applied_migrations WHERE (SELECT admit_0_1_0());

-- One that was running but idle, and so had no connection to be seen by, gets no more work. Later
-- versions copy each lease that they take into this column.
ALTER TABLE work ADD COLUMN signed_lease uuid;
CREATE TRIGGER leased_by_0_1_0 BEFORE UPDATE OF lease ON work FOR EACH ROW
WHEN (NEW.lease IS NOT NULL AND NEW.lease IS DISTINCT FROM NEW.signed_lease)
EXECUTE FUNCTION check_0_1_0_is_admitted();
