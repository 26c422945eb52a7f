import pytest

from tests.system.faults.storm import storm

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


async def test_nothing_is_lost_doubled_or_brought_back_by_any_fault(tmp_path):
    report = await storm(tmp_path, seed=1, faults=1)

    assert report["messages_forgotten"] and report["set_aside"], report
    assert not any(report["problems"].values()), report


async def test_the_audit_notices_when_request_ids_stop_guarding(tmp_path):
    forgetful = """DO $$ BEGIN
        CREATE FUNCTION skip_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER forgetful BEFORE INSERT ON requests FOR EACH ROW EXECUTE FUNCTION skip_row();
    END $$"""
    only = ["model babbles for a spell"]
    report = await storm(tmp_path, seed=1, faults=3, only=only, sabotage=forgetful)

    assert report["problems"]["doubled"] > 0, report
