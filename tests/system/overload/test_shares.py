"""One workspace can use most of a gateway, and never all of it."""

import asyncio
from contextlib import AsyncExitStack, suppress
from urllib.parse import urlsplit

import grpc
import httpx
import pytest

from peerage_gateway.auth.tokens import Key, sign
from tests.harness.api import eventually, refused
from tests.harness.stack import Stack, new_database

SECRET = "a secret of thirty-two characters"
ADD = "/peerage.v1.MessageService/AddMessages"
LARGE = ["word " * 4000] * 5


@pytest.fixture(scope="module")
async def keyed(postgres, tmp_path_factory):
    """With the default bounds."""
    stack = Stack(
        tmp_path_factory.mktemp("shares"),
        database_url=await new_database(postgres),
        auth_secret=SECRET,
    )
    yield await stack.start()
    await stack.stop()


async def tenant(stack, name):
    key = sign(Key(workspace=name), SECRET)
    api = stack.api(name, key)

    async def made():
        with suppress(grpc.aio.AioRpcError):
            return await api.EnsureWorkspace()

    await eventually(made)
    return api, key


async def hold_bodies(held, stack, key, size, tries, path=ADD):
    """How many are let in. The server says 100 when it starts to read a body, which never comes."""
    address, statuses = urlsplit(stack.http_url), []
    for _ in range(tries):
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        held.callback(writer.close)
        writer.write(
            f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {size}\r\n"
            f"Authorization: Bearer {key}\r\nExpect: 100-continue\r\n\r\n".encode()
        )
        statuses.append(int((await reader.readuntil(b"\r\n\r\n")).split()[1]))
    assert set(statuses) == {100, 429}
    return statuses.count(100)


async def test_slow_calls_of_one_key_leave_room_for_other_workspaces(keyed):
    (busy, key), (other, _) = await tenant(keyed, "slow"), await tenant(keyed, "other")

    async with AsyncExitStack() as held:
        assert await hold_bodies(held, keyed, key, 1000, tries=256) == 205
        with refused("RATE_LIMITED", "its share"):
            await busy.GetWorkspace()
        assert (await other.say("s", "ada", "I keep bees.")).messages


async def test_an_admin_keys_calls_count_for_the_workspace_that_they_name(keyed):
    await tenant(keyed, "named")
    admin = sign(Key(), SECRET)

    async with AsyncExitStack() as held:
        await hold_bodies(held, keyed, admin, 1000, 256, "/v3/workspaces/named/peers")
        with refused("RATE_LIMITED", "its share"):
            await keyed.api("named", admin).GetWorkspace()
        assert (await keyed.api("another", admin).EnsureWorkspace()).created


async def test_large_bodies_are_counted_in_bytes(keyed):
    (busy, key), (other, _) = await tenant(keyed, "large"), await tenant(keyed, "other")

    async def in_chunks():
        yield b" " * 100_000

    async with AsyncExitStack() as held:
        assert await hold_bodies(held, keyed, key, 20 << 20, tries=20) == 11
        with refused("RATE_LIMITED", "bytes of requests"):
            await busy.say("s", "ada", *LARGE)
        async with httpx.AsyncClient(base_url=keyed.http_url, trust_env=False) as http:
            headers = {"Authorization": f"Bearer {key}"}
            response = await http.post(ADD, content=in_chunks(), headers=headers)
        assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
        assert (await busy.say("s", "ada", "A small one.")).messages
        assert (await other.say("s", "ada", *LARGE)).messages

    async def has_room_again():
        with suppress(grpc.aio.AioRpcError):
            return await busy.say("s", "ada", *LARGE)

    await eventually(has_room_again)


async def test_streams_of_one_workspace_leave_room_for_others(keyed):
    (busy, _), (other, _) = await tenant(keyed, "streams"), await tenant(keyed, "other")

    async with AsyncExitStack() as held:
        for _ in range(205):
            events = busy.WatchEvents()
            held.push_async_callback(events.aclose)
            await anext(events)
        with refused("RATE_LIMITED", "its share"):
            await anext(busy.WatchEvents())
        assert (await other.WaitForMemory(timeout_seconds=90)).ready
