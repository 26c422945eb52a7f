import asyncio

import pytest


@pytest.mark.slow
async def test_a_session_is_remembered_while_its_workspace_is_flooded(api):
    async def flood(number, flooding):
        for _ in range(20):
            await api.say(f"flood{number}", "bot", "Okay.")
        flooding.set()
        while not done.is_set():
            await api.say(f"flood{number}", "bot", "Okay.")

    done, flooding = asyncio.Event(), asyncio.Event()
    writers = asyncio.gather(*(flood(number, flooding) for number in range(8)))
    await flooding.wait()
    written = await api.say("live", "ada", *(f"I own {n} goats." for n in range(2, 22)))
    waited = await api.WaitForMemory(write_token=written.write_token, timeout_seconds=45)
    done.set()
    await writers

    assert waited.ready
    assert len(await api.believed("ada")) == 20
