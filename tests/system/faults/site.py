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
from tests.harness.scripted_model import ScriptedModel
from tests.system.faults.leaks import Leaks
from tests.system.faults.model import MISBEHAVIOURS, StormModel

LEASE_SECONDS = 3
MODEL_TIMEOUT_SECONDS = 2
# A busy one, if there is any.
CUT_CONNECTION = """
    SELECT pg_terminate_backend(pid) FROM (
        SELECT pid FROM pg_stat_activity WHERE application_name LIKE 'peerage-%'
        ORDER BY state = 'idle', random() LIMIT 1
    ) chosen"""


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.leaks = Leaks()
        self._derivers = itertools.cycle(("deriver", "deriver2"))

    @asynccontextmanager
    async def running(self):
        async with AsyncExitStack() as stack:
            cache = Settings().cache_dir
            self.database_url = await stack.enter_async_context(
                local_postgres(self.folder, cache, print)
            )
            self.nats = await Nats(self.folder / "nats").start()
            stack.push_async_callback(self.nats.stop)
            scripted = await ScriptedModel().start()
            stack.push_async_callback(scripted.stop)
            self.model = StormModel(scripted, self.leaks)
            self.cluster = Cluster(
                self.folder,
                derivers=2,
                database_url=self.database_url,
                nats_url=self.nats.url,
                llm_base_url=scripted.url,
                llm_model="scripted",
                llm_timeout_seconds=MODEL_TIMEOUT_SECONDS,
                embedding_base_url=scripted.url,
                embedding_model="hashed",
                lease_seconds=LEASE_SECONDS,
                quiet_seconds=0.5,
            )
            stack.push_async_callback(self.cluster.stop)
            await self.cluster.start()
            yield self

    def outages(self):
        """The faults that take something away for seconds."""
        return {
            **{f"kill {name}": partial(self._kill, name) for name in self.cluster.processes},
            "crash postgres": self._crash_postgres,
            "wipe nats": self.nats.wipe,
            "wipe index": self._wipe_index,
            "freeze deriver": self._freeze_deriver,
            **{
                f"model {name} for a spell": partial(self.model.spell, MISBEHAVIOURS[name])
                for name in ("hangs", "limits", "babbles")
            },
        }

    def mishaps(self):
        """The faults that strike one call or connection. Each returns whether it found one."""
        spoil = self.model.spoil_next
        return {
            **{f"model {n} once": partial(spoil, "chat", how) for n, how in MISBEHAVIOURS.items()},
            "embedder fails once": partial(spoil, "embedding", MISBEHAVIOURS["fails"]),
            "cut a connection": self._cut_connection,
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

    async def _cut_connection(self):
        with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
            return bool(await self.sql(CUT_CONNECTION))
        return False

    async def _freeze_deriver(self):
        """It is stopped in the middle of a model call, and wakes holding a result and no lease."""
        process = self.cluster.processes[next(self._derivers)].process

        async def stop(_):
            process.send_signal(signal.SIGSTOP)

        with self.leaks.freeze():
            # The call may be the other deriver's, or none may come. It is stopped all the same.
            if not await self.model.spoil_next("chat", stop):
                await stop(None)
            await asyncio.sleep(1.5 * LEASE_SECONDS)
            process.send_signal(signal.SIGCONT)
