import asyncio
import socket
from contextlib import asynccontextmanager

import pytest
from nats import connect

from peerage_bus.bus import Notice
from peerage_bus.jetstream import open_jetstream
from peerage_bus.memory import MemoryBus
from peerage_bus.shared import open_shared_bus, share_bus
from peerage_domain.errors import StartupError
from tests.harness.nats import Nats

TRACE = f"00-{'a' * 32}-{'b' * 16}-01"


@pytest.fixture(params=["memory", "shared", "jetstream"])
async def bus(request, nats):
    if request.param == "memory":
        yield MemoryBus()
    elif request.param == "shared":
        ours, theirs = socket.socketpair()
        sharing = asyncio.create_task(share_bus(MemoryBus(), ours))
        async with open_shared_bus(theirs) as opened:
            yield opened
        await sharing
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


@pytest.mark.slow
async def test_jetstream_goes_on_after_it_is_wiped(nats):
    async with open_jetstream(nats.url) as bus:
        await bus.offer("kind", Notice(1))
        assert await bus.take("kind") == Notice(1)
        await nats.wipe()

        taking = asyncio.create_task(bus.take("kind"))
        await bus.offer("kind", Notice(2))
        assert await taking == Notice(2)


@asynccontextmanager
async def account(folder, limits="", denied=""):
    """A server with one account. Yields Peerage's URL, and the operator's view of JetStream."""
    permissions = f', permissions: {{publish: {{deny: ["{denied}"]}}}}' if denied else ""
    users = f"{{user: operator, password: a}}, {{user: peerage, password: b{permissions}}}"
    config = f"accounts: {{app: {{jetstream: {{{limits}}}, users: [{users}]}}}}"
    server = await Nats(folder / "nats", config).start()
    try:
        async with await connect(server.url, user="operator", password="a") as operator:
            yield server.url.replace("//", "//peerage:b@"), operator.jetstream()
    finally:
        await server.stop()


async def carries_a_notice(url):
    async with open_jetstream(url) as bus, asyncio.timeout(30):
        taking = asyncio.create_task(bus.take("kind"))
        while not taking.done():  # As the relay does.
            await bus.offer("kind", Notice(7))
            await asyncio.wait([taking], timeout=0.2)
        return taking.result() == Notice(7)


@pytest.mark.parametrize(
    "stream",
    [
        {"name": "PEERAGE_WORK", "retention": "workqueue", "max_bytes": 1 << 20},
        {"name": "OURS", "retention": "interest", "storage": "memory"},
        {"name": "EVERYTHING", "subjects": ["peerage.>"], "max_age": 60},
    ],
    ids=lambda stream: stream["name"],
)
async def test_an_operators_stream_is_used_as_it_is_with_no_right_to_make_one(tmp_path, stream):
    async with account(tmp_path, denied="$JS.API.STREAM.CREATE.>") as (url, operator):
        made = await operator.add_stream(**{"subjects": ["peerage.work.>"], **stream})

        assert await carries_a_notice(url)
        assert [info.config for info in await operator.streams_info()] == [made.config]


@pytest.mark.parametrize("required", [True, False])
async def test_the_stream_is_bounded_only_for_an_account_that_requires_it(tmp_path, required):
    limits = f"max_file: 1G, max_bytes_required: {str(required).lower()}"
    async with account(tmp_path, limits) as (url, operator):
        assert await carries_a_notice(url)
        assert ((await operator.stream_info("PEERAGE_WORK")).config.max_bytes > 0) == required


async def test_an_account_with_no_room_is_named_as_the_cause(tmp_path):
    async with account(tmp_path, "max_file: 1K, max_bytes_required: true") as (url, _):
        with pytest.raises(StartupError, match="insufficient storage"):
            await carries_a_notice(url)
