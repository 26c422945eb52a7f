"""Made-up talk, the calls that the benchmarks make over gRPC and REST, and how they are timed."""

import asyncio
import itertools
import random
import statistics
import time
from dataclasses import dataclass

from tests.harness.api import METHODS

BATCH = 100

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
_KIN = "aunt uncle cousin neighbour landlord teacher dentist niece".split()  # noqa: SIM905


def phrase():
    return "{} the {} {} in {}".format(*map(_dice.choice, _PARTS))


def turns(count, peer):
    """Each tells one thing, which becomes a conclusion, and asks another."""
    told = (f"I {phrase()} for my {_dice.choice(_KIN)}." for _ in range(count))
    return [{"peer_id": peer, "content": f"{t} What would you do next with it?"} for t in told]


class Grpc:
    """Reads are of the peer `ada` and her session `history`, as `seed` writes them."""

    def __init__(self, channel, workspace):
        self._channel = channel
        self._workspace = workspace

    async def call(self, name, **fields):
        method = METHODS[name]
        codecs = method.request_type.SerializeToString, method.response_type.FromString
        request = method.request_type(workspace_id=self._workspace, **fields)
        return await self._channel.unary_unary(method.path, *codecs)(request)

    async def say(self, session, peer, count):
        for done in range(0, count, BATCH):
            batch = turns(min(BATCH, count - done), peer)
            await self.call("AddMessages", session_id=session, messages=batch)

    async def seed(self, count):
        await self.say("history", "ada", count)
        await self.settle()

    async def settle(self, **scope):
        while not (waited := await self.call("WaitForMemory", timeout_seconds=60, **scope)).ready:
            if waited.failures:
                raise SystemExit(f"Background work failed: {waited.failures[0].cause}")

    async def freshness(self, peer):
        """The seconds from sending a new peer's message until its conclusion can be read."""
        began = time.perf_counter()
        await self.say(peer, peer, 1)
        for _ in itertools.count():
            if (await self.call("ListConclusions", observed_id=peer)).conclusions:
                break
            await asyncio.sleep(0.01)
        return time.perf_counter() - began

    async def write(self, client, count=1):
        await self.say(f"s{client}", f"p{client}", count)

    async def search(self, _):
        await self.call("SearchMessages", query=phrase())

    async def representation(self, _):
        await self.call("GetRepresentation", observer_id="ada", text_only=True)

    async def context(self, _):
        selection = {"query": phrase(), "max_conclusions": 100}
        about = {"observed_id": "ada", "selection": selection, "text_only": True}
        await self.call("GetContext", session_id="history", max_tokens=2000, **about)


class Rest:
    def __init__(self, http, url, workspace):
        self._http = http
        self._url = f"{url}/v3/workspaces/{workspace}"

    async def write(self, client, count=1):
        body = {"messages": turns(count, f"p{client}")}
        await self._send("POST", f"/sessions/s{client}/messages", json=body)

    async def search(self, _):
        await self._send("POST", "/search", json={"query": phrase()})

    async def representation(self, _):
        await self._send("POST", "/peers/ada/representation", json={})

    async def context(self, _):
        query = {"tokens": 2000, "peer_target": "ada", "search_query": phrase()}
        await self._send("GET", "/sessions/history/context", params=query)

    async def _send(self, method, path, **options):
        url = self._url + path
        async with self._http.request(method, url, raise_for_status=True, **options) as response:
            await response.read()


@dataclass(frozen=True)
class Timing:
    milliseconds: list[float]
    seconds: float

    @property
    def rate(self):
        return len(self.milliseconds) / self.seconds

    @property
    def spread(self):
        p95 = statistics.quantiles(self.milliseconds, n=20, method="inclusive")[-1]
        return f"{statistics.median(self.milliseconds):.1f} / {p95:.1f} ms"


async def measure(step, clients, seconds):
    """Each client calls `step(client)` again as soon as it has its answer."""
    latencies, began = [], time.perf_counter()

    async def loop(client):
        while (start := time.perf_counter()) < began + seconds:
            await step(client)
            latencies.append(1000 * (time.perf_counter() - start))

    await asyncio.gather(*map(loop, range(clients)))
    return Timing(latencies, time.perf_counter() - began)


async def each(job, items, clients):
    """Runs `job(item)` for every item, so many at a time."""
    left = iter(items)

    async def loop():
        for item in left:
            await job(item)

    await asyncio.gather(*(loop() for _ in range(clients)))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
