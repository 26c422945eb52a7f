import asyncio

import pytest

from peerage_bus.bus import Notice
from peerage_bus.jetstream import open_jetstream
from peerage_bus.memory import MemoryBus

TRACE = f"00-{'a' * 32}-{'b' * 16}-01"


@pytest.fixture(params=["memory", "jetstream"])
async def bus(request, nats):
    if request.param == "memory":
        yield MemoryBus()
    else:
        async with open_jetstream(nats.url) as opened:
            yield opened


async def test_notices_wait_in_order_for_a_taker_and_keep_their_trace(bus):
    await bus.offer("kind", Notice(1, TRACE))
    await bus.offer("other", Notice(9))
    await bus.offer("kind", Notice(2))

    assert [await bus.take("kind"), await bus.take("kind")] == [Notice(1, TRACE), Notice(2)]
    assert await bus.take("other") == Notice(9)


async def test_a_notice_offered_again_is_queued_once(bus):
    for subject in (1, 1, 1, 2):
        await bus.offer("kind", Notice(subject))

    assert [(await bus.take("kind")).subject for _ in range(2)] == [1, 2]


async def test_a_broadcast_reaches_every_listener_of_its_topic_and_no_other(bus):
    async with bus.listen("a") as one, bus.listen("a") as two, bus.listen("b") as other:
        await bus.broadcast("a", b"first")
        await bus.broadcast("b", b"second")

        assert [await anext(one), await anext(two), await anext(other)] == [
            b"first",
            b"first",
            b"second",
        ]


async def test_jetstream_goes_on_after_it_is_wiped(nats):
    async with open_jetstream(nats.url) as bus:
        await bus.offer("kind", Notice(1))
        assert await bus.take("kind") == Notice(1)
        await nats.wipe()

        taking = asyncio.create_task(bus.take("kind"))
        await bus.offer("kind", Notice(2))
        assert await taking == Notice(2)
