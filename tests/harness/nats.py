"""A real nats-server with JetStream, on a free loopback port."""

import asyncio
import shutil
from pathlib import Path

from tests.harness.stack import free_port

TOOLS = Path(__file__).parents[2] / ".tools" / "bin"


class Nats:
    def __init__(self, folder, config=""):
        self._config = config
        self._folder = folder
        self._port = free_port()
        self.url = f"nats://127.0.0.1:{self._port}"

    async def start(self):
        options = ["-js", "-a", "127.0.0.1", "-p", str(self._port), "-sd", self._folder]
        if self._config:
            (file := self._folder.with_suffix(".conf")).write_text(self._config)
            options += ["-c", file]
        self._process = await asyncio.create_subprocess_exec(
            TOOLS / "nats-server", *options, stderr=asyncio.subprocess.PIPE
        )
        async for line in self._process.stderr:
            if b"Server is ready" in line:
                return self
        raise RuntimeError("nats-server did not start")

    async def stop(self):
        self._process.kill()
        await self._process.wait()

    async def wipe(self):
        await self.stop()
        shutil.rmtree(self._folder)
        await self.start()
