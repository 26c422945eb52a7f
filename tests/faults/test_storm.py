import pytest

from tests.faults.storm import storm

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


async def test_nothing_is_lost_doubled_or_brought_back_by_any_fault(tmp_path):
    report = await storm(tmp_path, seed=1, rounds=1)

    assert len(report["faults"]) == 13 and report["messages_forgotten"], report
    assert not any(report["problems"].values()), report


async def test_the_audit_notices_when_request_ids_stop_guarding(tmp_path):
    forgetful = """DO $$ BEGIN
        CREATE FUNCTION skip_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER forgetful BEFORE INSERT ON requests FOR EACH ROW EXECUTE FUNCTION skip_row();
    END $$"""
    report = await storm(tmp_path, seed=1, rounds=3, only=["model babbles"], sabotage=forgetful)

    assert report["problems"]["doubled"] > 0, report
