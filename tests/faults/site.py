"""An installation of its own, and the faults that can strike it."""

import asyncio
import itertools
import os
import shutil
import signal
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

import asyncpg

from peerage_cli.local_postgres import local_postgres
from peerage_runtime.settings import Settings
from tests.harness.api import eventually
from tests.harness.cluster import Cluster
from tests.harness.nats import Nats
from tests.harness.scripted_model import NUMBERED, ScriptedModel, lettered, refusal

LEASE_SECONDS = 3
SPELL_SECONDS = 3

_replies = itertools.count()


class Site:
    def __init__(self, folder):
        self.folder = folder

    @asynccontextmanager
    async def running(self):
        async with AsyncExitStack() as stack:
            cache = Settings().cache_dir
            self.database_url = await stack.enter_async_context(
                local_postgres(self.folder, cache, print)
            )
            self.nats = await Nats(self.folder / "nats").start()
            stack.push_async_callback(self.nats.stop)
            self.model = await ScriptedModel().start()
            stack.push_async_callback(self.model.stop)
            self.model.on("deriver", "extract", _restate)
            self.cluster = Cluster(
                self.folder,
                derivers=2,
                database_url=self.database_url,
                nats_url=self.nats.url,
                llm_base_url=self.model.url,
                llm_model="scripted",
                llm_timeout_seconds=2,
                embedding_base_url=self.model.url,
                embedding_model="hashed",
                lease_seconds=LEASE_SECONDS,
                quiet_seconds=0.5,
            )
            stack.push_async_callback(self.cluster.stop)
            await self.cluster.start()
            yield self

    def faults(self):
        async def hang(_):
            await asyncio.Event().wait()

        return {
            **{f"kill {name}": partial(self._kill, name) for name in self.cluster.processes},
            "crash postgres": self._crash_postgres,
            "wipe nats": self.nats.wipe,
            "wipe index": self._wipe_index,
            "freeze deriver": self._freeze_deriver,
            "model hangs": partial(self._spell, hang),
            "model limits": partial(
                self._spell, lambda _: refusal(429, "slow", **{"Retry-After": "1"})
            ),
            "model babbles": partial(self._spell, lambda _: "la " * 200),
        }

    async def sql(self, query):
        connection = await asyncpg.connect(self.database_url)
        try:
            return await connection.fetch(query)
        finally:
            await connection.close()

    async def _kill(self, name):
        await self.cluster.processes[name].stop(signal.SIGKILL)
        await self.cluster.processes[name].start()

    async def _wipe_index(self):
        context = self.cluster.processes["context"]
        await context.stop(signal.SIGKILL)
        shutil.rmtree(self.folder / "data" / "index")
        await context.start()

    async def _crash_postgres(self):
        """When a backend is killed, the server drops every connection and recovers from its log."""
        connection = await asyncpg.connect(self.database_url)
        os.kill(connection.get_server_pid(), signal.SIGKILL)
        connection.terminate()
        await asyncio.sleep(0.5)

        async def recovered():
            with suppress(OSError, asyncpg.PostgresError):
                return await self.sql("SELECT 1")

        await eventually(recovered)

    async def _freeze_deriver(self):
        """It is stopped in the middle of a model call, and wakes holding a result and no lease."""
        derivers = [self.cluster.processes[name].process for name in ("deriver", "deriver2")]
        called = asyncio.Event()

        async def slow(call):
            if call.uses("deriver", "extract"):
                called.set()
            await asyncio.sleep(0.3)

        self.model.intercept = slow
        for process in derivers:
            called.clear()
            await called.wait()
            process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(2 * LEASE_SECONDS)
            process.send_signal(signal.SIGCONT)
        self.model.intercept = lambda call: None

    async def _spell(self, misbehave):
        self.model.intercept = misbehave
        await asyncio.sleep(SPELL_SECONDS)
        self.model.intercept = lambda call: None


def _restate(call):
    """Each reply is worded apart, so that a window that is stored twice shows twice."""
    mark = next(_replies)
    notes = [
        {"from": [int(number)], "text": f"owns the {text.split()[-1]} {lettered(mark)}"}
        for number, _, text in NUMBERED.findall(call.user)
    ]
    return {"notes": notes}
