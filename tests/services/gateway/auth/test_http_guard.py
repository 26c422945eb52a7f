"""Host and Origin checks, and the limits on rate and size."""

import asyncio
from urllib.parse import urlsplit

import httpx
import pytest

from peerage_gateway.auth.rate_limit import RateLimiter, TooManyCalls, rate_limiter
from peerage_runtime.rpc.server import MAX_REQUEST_BYTES
from peerage_runtime.settings import Settings
from tests.harness.api import refused
from tests.harness.keys import SECRET, bearer, signed

CALLER = "/peerage.v1.KeyService/GetCaller"
ELSEWHERE = "https://elsewhere.example"


async def send(stack, headers, method="POST", path=CALLER, **more):
    async with httpx.AsyncClient(base_url=stack.http_url, trust_env=False, timeout=60) as client:
        return await client.request(method, path, headers=headers, **more)


@pytest.mark.parametrize("path", [CALLER, "/v3/workspaces/list", "/mcp", "/"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8000"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Origin": ELSEWHERE, "Content-Type": "text/plain"},
        {"Origin": ELSEWHERE, "Authorization": "Bearer anything"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
async def test_with_no_keys_a_page_on_another_site_is_refused(stack, path, headers):
    response = await send(stack, headers, path=path)

    assert response.status_code == 403
    assert "PEERAGE_ALLOWED_" in response.text


async def test_programs_the_servers_own_pages_links_and_probes_are_served(stack):
    for headers in ({}, {"Origin": stack.http_url}, {"Host": "localhost"}, {"Host": "[::1]:80"}):
        assert (await send(stack, headers)).status_code == 200
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert (await send(stack, link, "GET", "/")).status_code != 403
    assert (await send(stack, link, "GET", "/v3/workspaces/w/webhooks/test")).status_code == 403
    assert (await send(stack, {"Host": "pod.cluster"}, "GET", "/health")).status_code == 200


async def test_with_keys_any_host_is_served_but_a_cookie_is_no_use_to_another_site(locked):
    far = {"Host": "memory.example", "Origin": ELSEWHERE}

    assert (await send(locked, far | bearer(signed(ad=True)))).status_code == 200
    assert (await send(locked, far | {"Cookie": "key=k"}, path="/")).status_code == 403


async def test_the_operators_hosts_origins_and_rate_apply(start_stack):
    stack = await start_stack(
        auth_secret=SECRET,
        allowed_hosts="memory.example, *.lan.example",
        allowed_origins=f"{ELSEWHERE}/",
        rate_limit_per_minute=3,
    )
    busy, quiet = signed(w="busy"), signed(w="quiet")
    asking = {"Origin": ELSEWHERE, "Access-Control-Request-Method": "POST"}

    preflight = await send(stack, asking, "OPTIONS")
    hosts = ("other.example", "memory.example:443", "a.lan.example", "localhost", "localhost")
    answers = [await send(stack, {"Host": host} | bearer(busy)) for host in hosts]

    assert preflight.headers["Access-Control-Allow-Origin"] == ELSEWHERE
    assert [answer.status_code for answer in answers] == [403, 200, 200, 200, 429]
    assert 1 <= int(answers[-1].headers["Retry-After"]) <= 20
    with refused("RATE_LIMITED", "3 calls a minute"):
        await stack.api(key=busy).GetCaller()
    assert (await stack.api(key=quiet).GetCaller()).key.workspace_id == "quiet"


def test_an_allowance_comes_back_evenly_and_is_not_saved_up():
    now = 0
    limiter = RateLimiter(60, lambda: now)

    def calls_let_through():
        for count in range(1000):
            try:
                limiter.spend("key")
            except TooManyCalls:
                return count

    assert calls_let_through() == 60
    now = 5
    assert calls_let_through() == 5
    now = 5000
    assert calls_let_through() == 60


def test_with_no_keys_the_rate_is_limited_only_on_request():
    default, asked = rate_limiter(Settings()), rate_limiter(Settings(rate_limit_per_minute=1))

    for _ in range(2 * Settings().rate_limit_per_minute):
        default.spend("")
    asked.spend("")
    with pytest.raises(TooManyCalls):
        asked.spend("")


async def status_before_the_body(stack, length):
    server = urlsplit(stack.http_url)
    reader, writer = await asyncio.open_connection(server.hostname, server.port)
    head = f"POST {CALLER} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    writer.write(head.encode())
    line = await reader.readline()
    writer.close()
    return int(line.split()[1])


async def test_a_body_is_not_awaited_if_it_is_too_large_or_comes_with_no_key(stack, locked):
    assert await status_before_the_body(stack, MAX_REQUEST_BYTES + 1) == 413
    assert await status_before_the_body(locked, 1000) == 401


async def test_a_body_of_no_stated_length_is_cut_off_at_the_limit(stack):
    async def spaces(mebibytes):
        for _ in range(mebibytes):
            yield b" " * (1 << 20)

    assert (await send(stack, {}, content=spaces(1))).status_code == 200
    too_much = await send(stack, {}, content=spaces((MAX_REQUEST_BYTES >> 20) + 1))
    assert (too_much.status_code, too_much.json()["error"]["reason"]) == (413, "LIMIT_EXCEEDED")
