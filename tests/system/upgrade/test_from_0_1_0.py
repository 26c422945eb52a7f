"""Upgrades from the real 0.1.0."""

import json

import asyncpg
import pytest

from tests.harness.api import eventually
from tests.harness.deriver_scripts import on
from tests.harness.stack import run_cli

pytestmark = pytest.mark.slow

FILE = "<prior_memory_file>\n<context>\nUser profile\n</context>\n\n{}\n</prior_memory_file>"
MINUS, PLUS = "My balance is -500.", "My balance is 500."


async def is_finished(api):
    return not (await api.GetQueueStatus()).upgrade_unfinished


async def test_the_upgrade_waits_for_0_1_0_and_then_keeps_it_out(start_stack, old_version):
    old = await start_stack(**old_version)
    url = old.settings["database_url"]
    await old.api("w").say("s", "ada", MINUS)
    await old.api("w").settle()
    psql = await asyncpg.connect(url, server_settings={"application_name": "psql"})

    new = await start_stack(database_url=url)

    api = new.api("w")
    for version, text in ((old, "I keep bees."), (new, "I own a kayak.")):
        await version.api("w").say("s", "ada", text)
        await version.api("w").settle()
        assert text in await version.api("w").believed("ada")
    assert not await is_finished(api)
    _, status, _ = await run_cli("status", url=new.grpc_address, workspace="w")
    assert "not finished" in status
    _, doctor, _ = await run_cli("doctor", "--json", url=new.grpc_address, database_url=url)
    assert "may be those of 0.1.0: process" in doctor

    await old.stop()
    await eventually(lambda: is_finished(api))
    await psql.close()
    with pytest.raises(AssertionError, match="can no longer use it"):
        await old.start()


async def test_a_0_1_0_that_was_overlooked_takes_no_work(start_stack, old_version):
    old = await start_stack(**old_version)
    url, api = old.settings["database_url"], old.api()

    code, _, errors = await run_cli("migrate", "--finish", database_url=url)

    assert code == 0, errors
    await api.say("s", "ada", "I keep bees.")
    assert not (await api.WaitForMemory(timeout_seconds=2)).ready
    assert await api.believed("ada") == []
    await old.stop()
    api = (await start_stack(database_url=url)).api(api.workspace)
    await api.settle()
    assert await api.believed("ada") == ["I keep bees."]


async def join_wrongly(api):
    """Each peer is one case. Returns the id of the belief that each was left with."""

    async def told(peer, *texts):
        said = []
        for month, text in enumerate(texts, start=1):
            reply = await api.say(f"{peer}{month}", peer, text, created_at=on(month))
            said.append(reply.messages[0].id)
            await api.settle()
        (belief,) = await api.beliefs(peer)
        ids[peer] = belief.id
        return said

    ids = {}
    await told("split", MINUS, PLUS, PLUS, "my balance is -500")
    await api.PinConclusion(conclusion_id=ids["split"])
    await told("retracted", MINUS, PLUS)
    await api.RetractConclusion(conclusion_id=ids["retracted"])
    await told("corrected", MINUS, PLUS)
    await api.CorrectConclusion(conclusion_id=ids["corrected"], content="I am broke.")
    first, _ = await told("erased", "My blood type is O-.", "My blood type is O.")
    await api.PinConclusion(conclusion_id=ids["erased"], in_every_context=True)
    await api.receipt(await api.Forget(message_id=first))
    first, *_ = await told("shouted", "I KEEP BEES!", "I keep bees.", "i keep bees")
    await api.receipt(await api.Forget(message_id=first))
    await api.EnsureSession(session_id="heard2", members={"bob": {"observe_others": True}})
    await told("heard", MINUS, PLUS)
    assert await api.believed("heard", "bob") == [MINUS]
    await told("kept", MINUS)
    await told("alias", PLUS)
    await api.MergePeers(peer_id="kept", merged_peer_id="alias")
    await told("noted", "I owe $500.", "I owe €500.")
    await told("filed", FILE.format("Balance is -500."))
    await api.RetractConclusion(conclusion_id=ids["filed"])
    await api.settle()
    return ids


async def assert_repaired(stack, api, ids, *, same_ids):
    await api.settle()
    minus, plus = await api.beliefs("split")
    assert [(b.content, b.pinned, b.times_derived) for b in (minus, plus)] == [
        (MINUS, True, 2),
        (PLUS, False, 2),
    ]
    retracted = await api.beliefs("retracted", include_history=True)
    assert [(b.content, b.HasField("retracted_at")) for b in retracted] == [
        (MINUS, True),
        (PLUS, True),
    ]
    assert await api.believed("corrected") == ["I am broke."]
    (blood,) = await api.beliefs("erased")
    assert (blood.content, blood.pinned) == ("My blood type is O.", True)
    assert await stack.tables_holding("type is O-") == []
    (bees,) = await api.beliefs("shouted")
    assert (bees.content, bees.times_derived) == ("I keep bees.", 2)
    assert await api.believed("heard", "bob") == [PLUS]
    assert await api.believed("kept") == [MINUS, PLUS]
    assert sorted(await api.believed("noted")) == ["I owe $500.", "noted owes €500"]
    if same_ids:
        assert [minus.id, blood.id, bees.id] == [ids[p] for p in ("split", "erased", "shouted")]


def replying_to_0_1_0(call):
    """Its prompts and the form of its replies are not this version's."""
    number = call.number_of("€500")
    stated = [{"sentences": [number], "text": "noted owes €500", "kind": "fact"}]
    return {"stated": stated if number else [], "inferred": [], "verdicts": []}


async def test_wrong_repeats_are_repaired_in_a_database_and_in_an_export(
    start_stack, old_version, own_model, tmp_path
):
    own_model.otherwise = replying_to_0_1_0
    stack = await start_stack(**old_version, llm_base_url=own_model.url, llm_model="scripted")
    api, export = stack.api(), tmp_path / "export.jsonl"
    ids = await join_wrongly(api)
    client = {"url": stack.grpc_address, "workspace": api.workspace}
    assert (await run_cli("export", export, **client, **old_version))[0] == 0

    await stack.restart(PYTHONPATH="", llm_base_url="", llm_model="")

    assert await is_finished(api)
    await assert_repaired(stack, api, ids, same_ids=True)
    copy = stack.api()
    for _ in range(2):
        code, printed, errors = await run_cli(
            "import", "--json", export, url=stack.grpc_address, workspace=copy.workspace
        )
        assert code == 0, errors
        await assert_repaired(stack, copy, ids, same_ids=False)
    assert list(json.loads(printed)["conclusion"]) == ["already_there"]
    for each in (api, copy):
        await each.say("again", "filed", FILE.format("Balance is -500.\nBalance is 500."))
        await each.settle()
        assert await each.believed("filed") == ["Balance is 500."]
