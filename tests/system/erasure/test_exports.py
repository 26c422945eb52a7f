"""An export stops once something in it is erased, and for no other erasure."""

from contextlib import asynccontextmanager

import asyncpg
import pytest

from tests.harness.api import eventually, refused
from tests.harness.held_calls import SECRET, TOLD, erase_bystanders

WAITING = "SELECT FROM pg_locks WHERE relation = 'scopes'::regclass AND NOT granted"


@pytest.fixture
async def told(api):
    written = await api.say("secret", "ada", TOLD, "I keep bees.")
    await api.say("elsewhere", "bob", "I row.")
    await api.settle()
    return written.messages[0].id


@asynccontextmanager
async def halted_export(stack, api, **fields):
    """It has sent its messages, and waits for a lock before it reads what was learned from them."""
    locker = await asyncpg.connect(stack.settings["database_url"])
    try:
        await locker.execute("BEGIN; LOCK scopes")
        replies = api.ExportWorkspace(**fields)
        while not (await anext(replies)).entries[0].HasField("message"):
            pass
        await eventually(lambda: stack.sql(WAITING))
        yield replies
    finally:
        await locker.close()


@pytest.mark.parametrize("whose", ["", "ada"])
@pytest.mark.parametrize("target", ["message_id", "session_id", "peer_id"])
async def test_an_export_sends_nothing_more_once_its_text_is_erased(
    stack, api, told, whose, target
):
    names = {"message_id": told, "session_id": "secret", "peer_id": "ada"}
    async with halted_export(stack, api, peer_id=whose) as rest:
        await api.Forget(**{target: names[target]})

    with refused("UNAVAILABLE", "erased"):
        await anext(rest)
    assert SECRET not in str([reply async for reply in api.ExportWorkspace()])


async def test_a_message_that_is_already_purged_stops_it_too(stack, api, told):
    async with halted_export(stack, api) as rest:
        await api.say("secret", "ada", "A later message does not make up the count.")
        await api.receipt(await api.Forget(message_id=told))

    with refused("UNAVAILABLE", "erased"):
        await anext(rest)


@pytest.mark.parametrize("whose", ["", "ada"])
async def test_an_erasure_of_something_outside_it_does_not_stop_it(stack, api, told, whose):
    async with halted_export(stack, api, peer_id=whose) as rest:
        await erase_bystanders(api)
        if whose:
            await api.Forget(peer_id="bob")

    replies = [reply async for reply in rest]
    assert SECRET in str(replies) and replies[-1].entries[0].HasField("end")
