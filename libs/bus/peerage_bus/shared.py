"""Lets a second process use the in-process bus of `peerage up`, over a socket between the two.

Each message is one line of JSON: a verb, a kind of work or a topic, and a value.
"""

import asyncio
import json
import socket
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import astuple
from typing import Any

from peerage_bus.bus import Bus, Notice
from peerage_bus.memory import MemoryBus

LONGEST_LINE = 1 << 24


async def share_bus(bus: Bus, end: socket.socket) -> None:
    """Serves the process at the other end, and returns when that process hangs up."""
    reader, writer = await asyncio.open_connection(sock=end, limit=LONGEST_LINE)
    tasks: set[asyncio.Task[None]] = set()

    async def take(kind: str) -> None:
        _send(writer, "notice", kind, astuple(await bus.take(kind)))

    async def forward(topic: str, bodies: AsyncIterator[bytes]) -> None:
        async for body in bodies:
            _send(writer, "body", topic, body.hex())

    async with AsyncExitStack() as opened:
        opened.callback(writer.close)
        opened.callback(lambda: [task.cancel() for task in tasks])
        async for verb, name, value in _received(reader):
            if verb == "offer":
                await bus.offer(name, Notice(*value))
            elif verb == "broadcast":
                await bus.broadcast(name, bytes.fromhex(value))
            else:
                task = asyncio.create_task(
                    take(name)
                    if verb == "take"
                    else forward(name, await opened.enter_async_context(bus.listen(name)))
                )
                tasks.add(task)
                task.add_done_callback(tasks.discard)


class SharedBus:
    """The bus of the process that runs `share_bus`."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._notices: defaultdict[str, asyncio.Queue[Notice]] = defaultdict(asyncio.Queue)
        self._listeners = MemoryBus()
        self._topics: set[str] = set()

    async def offer(self, kind: str, notice: Notice) -> None:
        _send(self._writer, "offer", kind, astuple(notice))

    async def take(self, kind: str) -> Notice:
        _send(self._writer, "take", kind)
        return await self._notices[kind].get()

    async def broadcast(self, topic: str, body: bytes) -> None:
        _send(self._writer, "broadcast", topic, body.hex())

    @asynccontextmanager
    async def listen(self, topic: str) -> AsyncIterator[AsyncIterator[bytes]]:
        if topic not in self._topics:
            self._topics.add(topic)
            _send(self._writer, "listen", topic)
        async with self._listeners.listen(topic) as bodies:
            yield bodies

    async def receive(self, reader: asyncio.StreamReader) -> None:
        async for verb, name, value in _received(reader):
            if verb == "notice":
                self._notices[name].put_nowait(Notice(*value))
            else:
                await self._listeners.broadcast(name, bytes.fromhex(value))


@asynccontextmanager
async def open_shared_bus(end: socket.socket) -> AsyncIterator[SharedBus]:
    reader, writer = await asyncio.open_connection(sock=end, limit=LONGEST_LINE)
    with closing(writer):
        bus = SharedBus(writer)
        receiving = asyncio.create_task(bus.receive(reader))
        try:
            yield bus
        finally:
            receiving.cancel()


def _send(writer: asyncio.StreamWriter, verb: str, name: str, value: object = None) -> None:
    if not writer.is_closing():
        writer.write(json.dumps([verb, name, value]).encode() + b"\n")


async def _received(reader: asyncio.StreamReader) -> AsyncIterator[Any]:
    with suppress(ConnectionError, asyncio.IncompleteReadError):
        while True:
            yield json.loads(await reader.readuntil())
