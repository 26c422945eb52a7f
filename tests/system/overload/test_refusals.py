"""A full gateway refuses. Places are filled by requests that the tests hold open, so no clock."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from urllib.parse import urlsplit

import grpc
import httpx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.harness.api import eventually, refused
from tests.harness.stack import Stack, new_database

PLACES = 2
CALLER = "/peerage.v1.KeyService/GetCaller"


@pytest.fixture(scope="module")
async def small(postgres, tmp_path_factory, shared_model):
    stack = Stack(
        tmp_path_factory.mktemp("small"),
        database_url=await new_database(postgres),
        llm_base_url=shared_model.url,
        llm_model="scripted",
        max_calls=PLACES,
        max_long_calls=PLACES,
    )
    yield await stack.start()
    await stack.stop()


@pytest.fixture
async def http(small):
    async with httpx.AsyncClient(base_url=small.http_url, trust_env=False, timeout=60) as client:
        yield client


@asynccontextmanager
async def unsent_body(stack, path=CALLER):
    """Yields the first status, and the reader. The server says 100 when it starts to read."""
    address = urlsplit(stack.http_url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    writer.write(
        f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: 1000\r\n"
        "Expect: 100-continue\r\n\r\n".encode()
    )
    try:
        yield int((await reader.readuntil(b"\r\n\r\n")).split()[1]), reader
    finally:
        writer.close()


@asynccontextmanager
async def filled(enter):
    """Takes every place. One that an earlier test has just given up may not be free yet."""
    async with AsyncExitStack() as held:
        for _ in range(PLACES):
            await eventually(lambda: enter(held))
        yield


def filled_with_bodies(stack, path=CALLER):
    async def enter(held):
        status, _ = await held.enter_async_context(unsent_body(stack, path))
        return status == 100

    return filled(enter)


def filled_with_streams(api):
    async def enter(held):
        events = api.WatchEvents()
        held.push_async_callback(events.aclose)
        with suppress(grpc.aio.AioRpcError):
            return await anext(events)

    return filled(enter)


async def new_workspace(stack):
    async def made():
        with suppress(grpc.aio.AioRpcError):
            return await api.EnsureWorkspace()

    api = stack.api()
    await eventually(made)
    return api


def assert_told_to_retry(response):
    assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
    assert f"limit of {PLACES}" in response.text


async def test_a_full_gateway_refuses_every_view_and_stays_healthy(small, http):
    async with filled_with_bodies(small):
        with refused("RATE_LIMITED", f"limit of {PLACES} calls"):
            await small.api().GetCaller()
        for path in (CALLER, "/v3/workspaces/list", "/mcp"):
            assert_told_to_retry(await http.post(path, json={}))
        async with unsent_body(small) as (status, _):
            assert status == 429

        assert (await http.get("/health")).status_code == 200
        async with grpc.aio.insecure_channel(small.grpc_address) as channel:
            health = await health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest()
            )
        assert health.status == health_pb2.HealthCheckResponse.SERVING

    await new_workspace(small)


async def test_pages_cannot_take_the_places_of_calls(small, http):
    await new_workspace(small)
    async with filled_with_bodies(small, "/console/sign-in"):
        assert_told_to_retry(await http.get("/console"))
        assert (await http.post(CALLER)).status_code == 200


async def test_streams_and_waits_are_bounded_apart_from_ordinary_calls(small, http):
    api = await new_workspace(small)
    await api.say("s", "ada", "I keep bees.")
    named = {"workspaceId": api.workspace}

    async with filled_with_streams(api):
        with refused("RATE_LIMITED", "streams and waits"):
            await api.WaitForMemory()
        with refused("RATE_LIMITED", "streams and waits"):
            await anext(api.WatchEvents())
        assert_told_to_retry(await http.post("/peerage.v1.EventService/WatchEvents", json=named))
        chat = f"/v3/workspaces/{api.workspace}/peers/ada/chat"
        for stream in (False, True):
            assert_told_to_retry(await http.post(chat, json={"query": "Pets?", "stream": stream}))

        assert (await api.say("s", "ada", "I keep hens.")).messages
        assert (await http.post("/v3/workspaces/list")).status_code == 200


async def test_an_http_stream_gives_up_its_ordinary_place(small, http):
    api = await new_workspace(small)
    watch = {"url": "/peerage.v1.EventService/WatchEvents", "json": {"workspaceId": api.workspace}}

    async def enter(held):
        return (await held.enter_async_context(http.stream("POST", **watch))).is_success

    async with filled(enter), filled_with_bodies(small):
        with refused("RATE_LIMITED", f"limit of {PLACES} calls"):
            await api.GetCaller()


async def test_an_mcp_request_and_its_calls_share_one_place(small, http):
    api = await new_workspace(small)
    call = {"name": "search_messages", "arguments": {"query": "bees"}}

    async with unsent_body(small) as (status, _):
        response = await http.post(
            f"/mcp?workspace={api.workspace}",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={"Accept": "application/json, text/event-stream"},
        )

    assert status == 100
    assert not response.json()["result"]["isError"], response.text


async def test_refused_and_failed_calls_leave_no_place_taken(small):
    api = await new_workspace(small)

    calls = [api.GetPeer(peer_id="nobody") for _ in range(50)]
    failures = await asyncio.gather(*calls, return_exceptions=True)

    assert {failure.code().name for failure in failures} <= {"NOT_FOUND", "RESOURCE_EXHAUSTED"}
    async with filled_with_bodies(small):
        with refused("RATE_LIMITED"):
            await api.GetCaller()


async def test_a_body_that_never_comes_loses_its_place(start_stack):
    stack = await start_stack(max_calls=1, body_timeout_seconds=0.2)

    for path in (CALLER, "/v3/workspaces", "/mcp", "/console/sign-in"):
        async with unsent_body(stack, path) as (status, reader):
            assert status == 100
            assert (await reader.read()).startswith(b"HTTP/1.1 408")

    assert (await stack.api().EnsureWorkspace()).created
    assert "Traceback" not in stack.log.read_text()


async def test_an_mcp_client_that_listens_counts_as_a_stream(small, http):
    api = await new_workspace(small)
    version, method = "2026-07-28", "subscriptions/listen"
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": version}
    meta = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"_meta": meta, "notifications": {"toolsListChanged": True}}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    listen = {"url": "/mcp", "json": body, "headers": headers | {"Mcp-Method": method}}

    async def enter(held):
        response = await held.enter_async_context(http.stream("POST", **listen))
        assert response.status_code in (200, 429)
        return response.is_success

    async with filled(enter):
        assert_told_to_retry(await http.post(**listen))
        assert (await api.GetCaller()).key.admin
        assert (await http.post("/mcp", json=body, headers=headers)).status_code == 400
