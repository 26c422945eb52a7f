"""The index on a Qdrant server. It is a stand-in, which behaves as Qdrant Cloud's pages say."""

import asyncio
import time

import pytest

from peerage_context.index.qdrant_server import ServerStore
from peerage_domain.errors import Unavailable
from peerage_runtime.settings import Settings
from tests.harness.qdrant import rate_limited, refusal

pytestmark = pytest.mark.filterwarnings("ignore:Local mode")


@pytest.mark.slow
async def test_strict_mode_is_kept_to_and_no_tenant_waits_for_another(start_stack, qdrant):
    stack = await start_stack(qdrant_url=qdrant.url, qdrant_timeout_seconds=300)
    slow, other = stack.api(), stack.api()
    writing, go_on = asyncio.Event(), asyncio.Event()

    async def hold_the_first_tenant(call, body):
        if call == "PUT points" and body["points"][0]["payload"].get("workspace") == "1":
            writing.set()
            await go_on.wait()

    await slow.say("s", "ada", "I keep bees.")
    await slow.settle()
    qdrant.intercept = hold_the_first_tenant
    await slow.say("s", "ada", "I own a kayak.")
    await writing.wait()
    said = await other.say("s", "bo", "I love spicy food.")
    await other.settle()
    assert not (await slow.WaitForMemory(timeout_seconds=1)).ready
    go_on.set()
    await slow.settle()

    # These filter on traits, and on the day.
    for query in ("Can you recommend a restaurant for me?", "What food did I mention today?"):
        assert await other.found(query) == ["I love spicy food."]
    await other.receipt(await other.Forget(message_id=said.messages[0].id))
    assert [len(qdrant.keys(name)) for name in qdrant.collections()] == [2] * 4
    assert "rebuilt" not in stack.log.read_text()


async def test_a_rate_limit_or_a_slow_call_is_tried_again(qdrant):
    store = await ServerStore.connect(Settings(qdrant_url=qdrant.url, qdrant_timeout_seconds=1))
    replies, times = [], []

    async def in_turn(*_):
        times.append(time.monotonic())
        reply = replies.pop(0) if replies else None
        return await asyncio.Future() if reply == "none" else reply

    qdrant.intercept = in_turn
    replies[:] = rate_limited(1), "none"
    assert await store.collections() == []
    assert len(times) == 3
    assert times[1] - times[0] >= 1

    replies[:] = [rate_limited(40)]
    with pytest.raises(Unavailable, match="HTTP 429") as caught:
        await store.collections()
    assert caught.value.retry_after == 40

    replies[:] = [refusal(400, 'Limit exceeded 300 > 100 for "limit"')]
    with pytest.raises(Unavailable, match=r"HTTP 400.*Limit exceeded"):
        await store.collections()
    await store.close()
