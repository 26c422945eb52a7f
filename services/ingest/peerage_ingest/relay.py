"""Moves due work and events from Postgres to the bus."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import timedelta

from opentelemetry.trace import SpanKind

from peerage_bus.bus import Bus, Notice, events_topic
from peerage_runtime.tracing import span
from peerage_runtime.workers import NUDGE_TOPIC
from peerage_store.database import transaction
from peerage_store.events import queue_deliveries, take_events
from peerage_store.statements import Pool
from peerage_store.trace_context import current_traceparent
from peerage_store.work import take_due

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
PAUSE_SECONDS = 0.02
# A pass costs more as more work is open, so the pause grows with it.
PAUSE_TO_PASS = 2
# A notice that nobody has acted on by then is taken for lost.
OVERDUE = timedelta(seconds=5)
# No workspace has more notices of a kind queued, so none can starve another.
SHARE = 4
EVENTS_PER_PASS = 1000


class Relay:
    def __init__(self, pool: Pool, bus: Bus) -> None:
        self._pool = pool
        self._bus = bus
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def listen(self) -> None:
        async with self._bus.listen(NUDGE_TOPIC) as nudges:
            async for _ in nudges:
                self.wake()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            began = time.monotonic()
            try:
                await self._publish_work()
                await self._publish_events()
            except Exception as problem:
                log.warning("The relay could not publish (%s); retrying.", type(problem).__name__)
                await asyncio.sleep(1)
            pause = PAUSE_TO_PASS * (time.monotonic() - began)
            await asyncio.sleep(min(max(pause, PAUSE_SECONDS), POLL_SECONDS))
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._woken.wait()

    async def _publish_work(self) -> None:
        for row in await take_due(self._pool, share=SHARE, overdue=OVERDUE):
            if row["place"] == SHARE:  # Idle workers may take these at once, and want more.
                self.wake()
            with span(f"send {row['kind']}", SpanKind.PRODUCER, parent=row["trace"]):
                notice = Notice(row["subject"], current_traceparent() or row["trace"])
                await self._bus.offer(row["kind"], notice)

    async def _publish_events(self) -> None:
        async with transaction(self._pool) as tx:
            taken = await take_events(tx, EVENTS_PER_PASS)
            if await queue_deliveries(tx, taken):
                self.wake()
            for row in taken:
                await self._bus.broadcast(events_topic(row["workspace_id"]), row["body"])
