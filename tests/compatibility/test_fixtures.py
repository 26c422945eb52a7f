"""This version opens what each version so far has written."""

import json

import pytest

from tests.compatibility.checksums import FIXTURES
from tests.compatibility.life import FORGOTTEN, WORKSPACE
from tests.compatibility.readings import cut_to, reply_to
from tests.harness.api import eventually, refused
from tests.harness.deriver_scripts import on, tell
from tests.harness.keys import SECRET, signed
from tests.harness.stack import new_database, run_cli

each_version = pytest.mark.parametrize("folder", sorted(FIXTURES.iterdir()), ids=lambda f: f.name)


async def assert_reads_as_recorded(api, reads):
    assert reads
    for read in reads:
        reply = await reply_to(api, read["rpc"], read["request"])
        assert cut_to(read["reply"], reply) == read["reply"], read["rpc"]


async def assert_life_goes_on(api):
    async def indexed():
        return "I moved to Bergen." in await api.found("Bergen")

    await eventually(indexed)
    session, peer, text, month = FORGOTTEN.values()
    assert (await api.say(session, peer, text, created_at=on(month))).forgotten_count == 1
    await tell(api, "ada2", "I am allergic to peanuts.")
    assert "I am allergic to peanuts." in await api.believed("ada")


@pytest.mark.slow
@each_version
async def test_a_backup_opens_whole(folder, postgres, start_stack):
    recorded = json.loads((folder / "recorded.json").read_text())
    url = await new_database(postgres)

    code, _, errors = await run_cli("restore", folder / "database.dump", database_url=url)

    assert code == 0, errors
    stack = await start_stack(database_url=url, auth_secret=SECRET)
    api = stack.api(WORKSPACE, signed(ad=True))
    await api.settle()
    await assert_reads_as_recorded(api, recorded["reads"])
    assert (await stack.api(key=recorded["working_key"]).GetCaller()).key.peer_id == "ada"
    for key in recorded["revoked_keys"]:
        with refused("UNAUTHENTICATED", "revoked"):
            await stack.api(key=key).GetCaller()
    await assert_life_goes_on(api)


@each_version
async def test_an_export_opens_whole(folder, stack, api):
    reads = json.loads((folder / "recorded.json").read_text())["reads"]

    code, printed, errors = await run_cli(
        "import", "--json", folder / "export.jsonl", url=stack.grpc_address, workspace=api.workspace
    )

    assert code == 0, errors
    outcomes = {outcome for kind in json.loads(printed).values() for outcome in kind}
    assert outcomes <= {"restored", "already_there"}
    await api.settle()
    await assert_reads_as_recorded(api, [read for read in reads if read["in_export"]])
    await assert_life_goes_on(api)
