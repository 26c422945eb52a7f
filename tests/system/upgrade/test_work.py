"""Work that the real 0.1.0 left unfinished is finished by this version."""

import asyncio

import pytest

from tests.harness.api import eventually
from tests.harness.scripted_model import refusal

pytestmark = pytest.mark.slow


async def is_noted(api, peer):
    return [belief.model for belief in await api.beliefs(peer)] == ["scripted"]


async def test_a_model_that_is_first_set_beside_0_1_0_reads_every_session(
    start_stack, old_version, own_model
):
    old = await start_stack(**old_version)
    await old.api("w").say("before", "ada", "I keep bees.")
    await old.api("w").settle()

    with_model = {"llm_base_url": own_model.url, "llm_model": "scripted"}
    api = (await start_stack(database_url=old.settings["database_url"], **with_model)).api("w")
    await old.api("w").say("during", "bob", "I own a kayak.")
    await eventually(lambda: api.believed("bob"))

    assert not (await api.WaitForMemory(timeout_seconds=1)).ready
    await old.stop()
    await api.settle()
    assert await is_noted(api, "ada") and await is_noted(api, "bob")


async def test_failing_and_leased_work_is_carried_over(start_stack, old_version, own_model):
    def refuse(call):
        return refusal(400, "flagged") if "lockpick" in call.user else None

    async def is_failing_and_leased():
        status = await api.GetQueueStatus(hurry=True)
        return status.failures and any("kayak" in call.user for call in own_model.calls)

    own_model.intercept = lambda call: refuse(call) or asyncio.Event().wait()
    stack = await start_stack(**old_version, llm_base_url=own_model.url, llm_model="scripted")
    api = stack.api()
    written = await api.say("blocked", "ada", "I keep a lockpick.")
    await api.say("blocked", "cy", "I keep bees.")
    await api.say("running", "bob", "I own a kayak.")
    await eventually(is_failing_and_leased)
    stack.process.kill()
    await stack.process.wait()
    own_model.intercept = refuse

    await stack.restart(PYTHONPATH="")

    await api.settle()
    (item,) = (await api.GetQueueStatus()).set_aside
    assert item.message_id == written.messages[0].id
    assert await is_noted(api, "bob") and await is_noted(api, "cy")
