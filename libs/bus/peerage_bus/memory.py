"""The bus inside one process, for `peerage up`."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from peerage_bus.bus import LISTENER_BACKLOG, Notice


class MemoryBus:
    def __init__(self) -> None:
        self._queues: defaultdict[str, asyncio.Queue[Notice]] = defaultdict(asyncio.Queue)
        self._queued: set[tuple[str, int]] = set()
        self._listeners: dict[str, set[asyncio.Queue[bytes]]] = {}

    async def offer(self, kind: str, notice: Notice) -> None:
        # Overdue work is offered again; without this, a slow worker's queue would grow for ever.
        if (kind, notice.subject) not in self._queued:
            self._queued.add((kind, notice.subject))
            self._queues[kind].put_nowait(notice)

    async def take(self, kind: str) -> Notice:
        notice = await self._queues[kind].get()
        self._queued.discard((kind, notice.subject))
        return notice

    async def broadcast(self, topic: str, body: bytes) -> None:
        for inbox in self._listeners.get(topic, ()):
            if not inbox.full():
                inbox.put_nowait(body)

    @asynccontextmanager
    async def listen(self, topic: str) -> AsyncIterator[AsyncIterator[bytes]]:
        inbox: asyncio.Queue[bytes] = asyncio.Queue(LISTENER_BACKLOG)
        self._listeners.setdefault(topic, set()).add(inbox)
        try:
            yield _drain(inbox)
        finally:
            self._listeners[topic].discard(inbox)
            if not self._listeners[topic]:
                del self._listeners[topic]


async def _drain(inbox: asyncio.Queue[bytes]) -> AsyncIterator[bytes]:
    while True:
        yield await inbox.get()
