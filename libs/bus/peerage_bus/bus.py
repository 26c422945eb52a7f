"""The interface that the in-process bus and the NATS bus both implement."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Notice:
    """Says that a row of work is due. Losing or repeating one does no harm."""

    subject: int
    traceparent: str | None = None


class Bus(Protocol):
    async def offer(self, kind: str, notice: Notice) -> None:
        """Queues a notice for one taker, who may come later."""

    async def take(self, kind: str) -> Notice:
        """Waits for the next notice of this kind."""

    async def broadcast(self, topic: str, body: bytes) -> None:
        """Sends to all who are listening now."""

    def listen(self, topic: str) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        """Yields what is broadcast from now on. A listener that falls far behind misses some."""


LISTENER_BACKLOG = 10_000


def events_topic(workspace: int) -> str:
    return f"events.{workspace}"
