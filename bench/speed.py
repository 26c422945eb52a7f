"""Times `peerage up` over gRPC and REST, beside a floor measured in the same run.

    python -m bench.speed

It uses the local embedder, no chat model, and a PostgreSQL that syncs every commit. The client
shares the machine with them.
"""

import asyncio
import itertools
import random
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
import grpc
import psutil

from bench import floor
from peerage_cli.local_postgres import local_postgres
from peerage_runtime.settings import Settings
from tests.harness.api import METHODS
from tests.harness.stack import Stack, free_port, new_database

SECONDS = 3
HISTORY_MESSAGES = 2000

_dice = random.Random(1)
_PARTS = [
    part.split()
    for part in (
        "planted mended carried sketched rented swapped cleaned packed",
        "blue crooked borrowed narrow quiet rusty woollen enormous",
        "ladder violin canoe satchel lantern bench kiln compass",
        "Ghent Cusco Dakar Kyoto Turku Malaga Halifax Cairns",
    )
]


def phrase():
    return "{} the {} {} in {}".format(*map(_dice.choice, _PARTS))


def turns(count, peer):
    return [
        {"peer_id": peer, "content": f"I {phrase()} for my aunt. What would you do next with it?"}
        for _ in range(count)
    ]


class Grpc:
    def __init__(self, channel, floor_channel):
        self._channel = channel
        self._floor = floor_channel.unary_unary(floor.PATH)

    async def floor(self, _):
        await self._floor(b"x" * 100)

    async def call(self, name, **fields):
        method = METHODS[name]
        codecs = method.request_type.SerializeToString, method.response_type.FromString
        request = method.request_type(workspace_id="bench", **fields)
        return await self._channel.unary_unary(method.path, *codecs)(request)

    async def write(self, client, count=1):
        await self.call("AddMessages", session_id=f"s{client}", messages=turns(count, f"p{client}"))

    async def search(self, _):
        await self.call("SearchMessages", query=phrase())

    async def representation(self, _):
        await self.call("GetRepresentation", observer_id="ada", text_only=True)

    async def context(self, _):
        about = {"observed_id": "ada", "selection": {"query": phrase()}, "text_only": True}
        await self.call("GetContext", session_id="history", max_tokens=2000, **about)


class Rest:
    def __init__(self, http, url, floor_url):
        self._http = http
        self._url = f"{url}/v3/workspaces/bench"
        self._floor_url = floor_url

    async def floor(self, _):
        await self._send("POST", self._floor_url, data=b"x" * 100)

    async def write(self, client, count=1):
        body = {"messages": turns(count, f"p{client}")}
        await self._send("POST", f"{self._url}/sessions/s{client}/messages", json=body)

    async def search(self, _):
        await self._send("POST", f"{self._url}/search", json={"query": phrase()})

    async def representation(self, _):
        await self._send("POST", f"{self._url}/peers/ada/representation", json={})

    async def context(self, _):
        query = {"tokens": 2000, "peer_target": "ada", "search_query": phrase()}
        await self._send("GET", f"{self._url}/sessions/history/context", params=query)

    async def _send(self, method, url, **options):
        async with self._http.request(method, url, raise_for_status=True, **options) as response:
            await response.read()


async def measure(step, clients):
    latencies, began = [], time.perf_counter()

    async def loop(client):
        while (start := time.perf_counter()) < began + SECONDS:
            await step(client)
            latencies.append(1000 * (time.perf_counter() - start))

    await asyncio.gather(*map(loop, range(clients)))
    rate = len(latencies) / (time.perf_counter() - began)
    p95 = statistics.quantiles(latencies, n=20)[-1]
    return f"{statistics.median(latencies):.1f} / {p95:.1f} ms, {rate:,.0f}/s"


async def freshness(rpc):
    waits = []
    for number in range(20):
        began, peer = time.perf_counter(), f"fresh{number}"
        await rpc.call("AddMessages", session_id=peer, messages=turns(1, peer))
        for _ in itertools.count():
            if (await rpc.call("ListConclusions", observed_id=peer)).conclusions:
                break
            await asyncio.sleep(0.01)
        waits.append(1000 * (time.perf_counter() - began))
    return f"{statistics.median(waits):.0f} ms at the median, {max(waits):.0f} ms at most"


async def report(rpc, rest):
    async def row(title, clients, step, settle=False):
        cells = []
        for face in (rpc, rest):
            cells.append(await measure(step(face), clients))
            if settle:
                await rpc.call("WaitForMemory", timeout_seconds=600)
        print(f"| {title} | {clients} | {' | '.join(cells)} |", flush=True)

    for _ in range(HISTORY_MESSAGES // 100):
        await rpc.call("AddMessages", session_id="history", messages=turns(100, "ada"))
    await rpc.call("WaitForMemory", timeout_seconds=600)
    print(f"Message to verbatim conclusion: {await freshness(rpc)}\n")
    print("| Call | Clients | gRPC: p50 / p95, rate | REST: p50 / p95, rate |\n|---|---|---|---|")
    for clients in (1, 16):
        await row("Floor", clients, lambda face: face.floor)
    await row("Representation", 1, lambda face: face.representation)
    await row("Search", 1, lambda face: face.search)
    for clients in (1, 16):
        await row("Context", clients, lambda face: face.context)
    for clients in (1, 16):
        await row("Write one message", clients, lambda face: face.write, settle=True)


async def main(folder):
    async with AsyncExitStack() as opened:
        server = await opened.enter_async_context(
            local_postgres(folder, Settings().cache_dir, print)
        )
        ports = str(free_port()), str(free_port())
        bare = await asyncio.create_subprocess_exec(
            sys.executable,
            "-m",
            "bench.floor",
            await new_database(server),
            *ports,
            stdout=asyncio.subprocess.PIPE,
        )
        opened.callback(bare.kill)
        await bare.stdout.readline()
        stack = Stack(folder, database_url=await new_database(server))
        opened.push_async_callback(stack.stop)
        await (await stack.start()).stop()
        began = time.perf_counter()
        await stack.start()
        print(f"Warm start, with Postgres running: {time.perf_counter() - began:.1f} s")
        print(f"Idle memory: {psutil.Process(stack.process.pid).memory_info().rss / 1e6:.0f} MB")
        channels = [
            grpc.aio.insecure_channel(a) for a in (stack.grpc_address, f"127.0.0.1:{ports[0]}")
        ]
        http = await opened.enter_async_context(aiohttp.ClientSession())
        await report(Grpc(*channels), Rest(http, stack.http_url, f"http://127.0.0.1:{ports[1]}"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
