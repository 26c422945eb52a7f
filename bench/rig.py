"""Starts what a benchmark needs, and stops it afterwards. PostgreSQL syncs every commit."""

import asyncio
import sys
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import aiohttp
import grpc

from peerage_cli.local_postgres import local_postgres
from peerage_runtime.settings import Settings
from tests.harness.cluster import Cluster
from tests.harness.nats import Nats
from tests.harness.stack import Stack, new_database

MODEL_URL_HELP = "an OpenAI-compatible stand-in to use in place of bench.stand_in"


def embedding_with(url):
    return {"embedding_base_url": url, "embedding_model": "stand-in"}


def chatting_with(url):
    return {"llm_base_url": url, "llm_model": "stand-in"}


class Rig:
    def __init__(self, opened, folder, postgres, http):
        self.http = http
        self._opened = opened
        self._folder = folder
        self._postgres = postgres

    async def database(self):
        return await new_database(self._postgres)

    async def run(self, module, *arguments):
        """Starts `python -m module`, and returns the first line that it prints."""
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", module, *map(str, arguments), stdout=asyncio.subprocess.PIPE
        )
        self._opened.push_async_callback(_kill, process)
        return (await process.stdout.readline()).decode().strip()

    async def stack(self, **settings):
        stack = Stack(self.new_folder(), database_url=await self.database(), **settings)
        self._opened.push_async_callback(stack.stop)
        return await stack.start()

    async def nats(self):
        nats = await Nats(self.new_folder()).start()
        self._opened.push_async_callback(nats.stop)
        return nats.url

    async def cluster(self, derivers, **settings):
        stores = {"database_url": await self.database(), "nats_url": await self.nats()}
        return await self.unstarted_cluster(derivers, **stores, **settings).start()

    def unstarted_cluster(self, derivers, **settings):
        cluster = Cluster(self.new_folder(), derivers, **settings)
        self._opened.push_async_callback(cluster.stop)
        return cluster

    def channel(self, address):
        channel = grpc.aio.insecure_channel(address)
        self._opened.push_async_callback(channel.close)
        return channel

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self._folder))


@asynccontextmanager
async def open_rig():
    async with AsyncExitStack() as opened:
        folder = Path(opened.enter_context(tempfile.TemporaryDirectory()))
        postgres = local_postgres(folder, Settings().cache_dir, print)
        url = await opened.enter_async_context(postgres)
        yield Rig(opened, folder, url, await opened.enter_async_context(aiohttp.ClientSession()))


async def _kill(process):
    if process.returncode is None:
        process.kill()
    await process.wait()
