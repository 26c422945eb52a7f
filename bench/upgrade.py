"""Upgrades a running 0.1.0, one service after another, while it takes writes, reads and an erasure.

    python -m bench.upgrade FOLDER

The first run has 0.1.0 store and index a million messages in FOLDER. Each run upgrades a copy.
"""

import argparse
import asyncio
import itertools
import shutil
import sys
import time
import uuid
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

import asyncpg
import grpc

from bench.load import BATCH, Grpc, each, phrase, print_heading, print_row, turns
from bench.rig import embedding_with, open_rig
from peerage_cli.local_postgres import local_postgres
from peerage_runtime.settings import Settings
from tests.harness.api import eventually
from tests.harness.released import released_code
from tests.harness.stack import Stack, run_cli

WORKSPACE = "large"
PEER_MESSAGES = 1000
# One turn in so many is the peer's and yields a conclusion. The rest are an assistant's.
LEARNED_EVERY = 10
WRITERS = 4
PAUSE_SECONDS = 0.05
FORGOTTEN = "peer1"
NEEDLE = "My locker code is zebra-4417."

# All that was there before, less what is to be forgotten, as counts and checksums.
KEPT = f"""
    SELECT count(*), sum(hashtext(m.public_id || m.content)) FROM messages m JOIN peers p ON p.id = m.peer_id
    WHERE p.name <> '{FORGOTTEN}' AND p.name NOT LIKE 'live%'
    UNION ALL
    SELECT count(*), sum(hashtext(b.public_id || c.content)) FROM beliefs b
    JOIN conclusions c ON c.id = b.conclusion_id JOIN peers p ON p.id = b.observed_id
    WHERE p.name <> '{FORGOTTEN}' AND p.name NOT LIKE 'live%'"""  # noqa: E501
LIVE = """
    SELECT m.content, count(s.message_id) AS learned FROM messages m JOIN peers p ON p.id = m.peer_id
    LEFT JOIN supports s ON s.message_id = m.id WHERE p.name LIKE 'live%' GROUP BY m.id"""  # noqa: E501
LEFT_OF_FORGOTTEN = "SELECT count(*) FROM peers WHERE name = $1"


async def converse(rpc, number):
    aside = {"peer_id": "bot", "configuration": {"reasoning": {"enabled": False}}}
    for _ in range(PEER_MESSAGES // BATCH):
        messages = []
        for turn in turns(BATCH // LEARNED_EVERY, f"peer{number}"):
            others = (f"Someone else {phrase()}." for _ in range(LEARNED_EVERY - 1))
            messages += [turn, *({**aside, "content": text} for text in others)]
        await rpc.call("AddMessages", session_id=f"session{number}", messages=messages)


async def seed(rig, folder, size, settings):
    stack = Stack(folder, **settings)
    try:
        rpc = Grpc(rig.channel((await stack.start()).grpc_address), WORKSPACE)
        await stack.api(WORKSPACE).say("locker", "ada", NEEDLE)
        await rpc.say("history", "ada", 2000)
        await each(lambda number: converse(rpc, number), range(size // PEER_MESSAGES), WRITERS)
        await rpc.settle()
    finally:
        await stack.stop()
    (folder / "seeded").touch()


class Clients:
    """They retry as the SDK does, and note the longest wait for an answer in each phase."""

    def __init__(self, rpc):
        self.rpc = rpc
        self.acknowledged = []
        self.longest = defaultdict(lambda: defaultdict(float))
        self.seconds = {}
        self._phase = ""
        self._stopping = False

    @asynccontextmanager
    async def running(self):
        async with asyncio.TaskGroup() as tasks:
            for number in range(WRITERS):
                tasks.create_task(self._write(f"live{number}"))
            tasks.create_task(self._read())
            yield
            self._stopping = True

    @asynccontextmanager
    async def phase(self, name):
        self._phase, began = name, time.perf_counter()
        print(f"{time.strftime('%X')} {name}", file=sys.stderr, flush=True)
        yield
        self.seconds[name] = time.perf_counter() - began

    async def _write(self, peer):
        for number in itertools.takewhile(lambda _: not self._stopping, itertools.count()):
            message = {"peer_id": peer, "content": f"I {phrase()} on day {number} of {peer}."}
            fields = {"session_id": peer, "messages": [message], "request_id": uuid.uuid4().hex}
            await self._until_answered("write", lambda f=fields: self.rpc.call("AddMessages", **f))
            self.acknowledged.append(message["content"])

    async def _read(self):
        while not self._stopping:
            await self._until_answered("context", lambda: self.rpc.context(0))

    async def _until_answered(self, kind, call):
        began, phase = time.perf_counter(), self._phase
        while True:
            try:
                await call()
                break
            except grpc.aio.AioRpcError as problem:
                if problem.code() is not grpc.StatusCode.UNAVAILABLE:
                    raise
                await asyncio.sleep(PAUSE_SECONDS)
        self.longest[phase][kind] = max(self.longest[phase][kind], time.perf_counter() - began)
        await asyncio.sleep(4 * PAUSE_SECONDS)


async def roll(rig, clients, old, new):
    """Four services start beside their old selves. The index has one holder, so context cannot."""
    others = [name for name in new.processes if name != "context"]
    api = new.api(WORKSPACE)
    async with clients.phase("Before"):
        await asyncio.sleep(10)
    async with clients.phase("Migrating"):
        code, _, errors = await run_cli("migrate", **new.settings)
        assert code == 0, errors
    async with clients.phase("Both versions run, and a peer is forgotten"):
        for name in others:
            await new.processes[name].start()
        forgetting = await old.api(WORKSPACE).Forget(peer_id=FORGOTTEN)
        clients.rpc = Grpc(rig.channel(new.grpc_address), WORKSPACE)
        await asyncio.gather(*(old.processes[name].stop() for name in others))
    async with clients.phase("The context service restarts"):
        await old.processes["context"].stop()
        await new.processes["context"].start()
    async with clients.phase("Until the upgrade and the erasure have finished"):

        async def is_finished():
            await asyncio.sleep(1)
            erasure = (await api.GetErasure(erasure_id=forgetting.erasure.id)).erasure
            unfinished = (await api.GetQueueStatus()).upgrade_unfinished
            return erasure.HasField("completed_at") and not unfinished

        await eventually(is_finished, 3600)


async def audit(db, api, clients, before):
    live = await db.fetch(LIVE)
    assert await db.fetch(KEPT) == before, "stored messages or conclusions changed"
    assert sorted(row["content"] for row in live) == sorted(clients.acknowledged)
    assert all(row["learned"] <= 1 for row in live), "a message was learned twice"
    assert not await db.fetchval(LEFT_OF_FORGOTTEN, FORGOTTEN)
    assert NEEDLE in await api.found("locker code")
    assert clients.acknowledged[-1] in await api.found(clients.acknowledged[-1])
    print(f"\nUnchanged: {before[0][0]:,} messages and {before[1][0]:,} conclusions.")
    learned = sum(row["learned"] for row in live)
    print(f"Written meanwhile and stored once: {len(live):,}. Learned once: {learned:,}.")


async def upgrade(rig, data, released, model):
    async with local_postgres(data, Settings().cache_dir, print) as url:
        shared = {"database_url": url, "nats_url": await rig.nats(), "data_dir": data, **model}
        old = rig.unstarted_cluster(1, **shared, **released)
        new = rig.unstarted_cluster(1, **shared, context_address=old.settings["context_address"])
        db = await asyncpg.connect(url, server_settings={"application_name": "audit"})
        before = await db.fetch(KEPT)
        clients = Clients(Grpc(rig.channel((await old.start()).grpc_address), WORKSPACE))
        await clients.rpc.context(0)
        async with clients.running():
            await roll(rig, clients, old, new)
        async with clients.phase("Until no work is left"):
            await clients.rpc.settle()
        print_heading("Phase", "Takes", "Longest write", "Longest context")
        for phase, seconds in clients.seconds.items():
            waits = (f"{clients.longest[phase][kind]:.2f} s" for kind in ("write", "context"))
            print_row(phase, f"{seconds:.0f} s", *waits)
        await audit(db, new.api(WORKSPACE), clients, before)
        await asyncio.gather(db.close(), new.stop())


async def main(options):
    async with open_rig() as rig:
        released = released_code(rig.new_folder())
        model = embedding_with(await rig.run("bench.stand_in"))
        if not (options.folder / "seeded").exists():
            await seed(rig, options.folder, options.messages, released | model)
        copy = options.folder / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        # Not shutil: the index's files are sparse.
        copying = await asyncio.create_subprocess_exec("cp", "-a", options.folder / "data", copy)
        assert await copying.wait() == 0
        await upgrade(rig, copy, released, model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the messages of 0.1.0 are kept")
    parser.add_argument("--messages", type=int, default=1_000_000, help="for a new folder")
    asyncio.run(main(parser.parse_args()))
