"""Tells workers, over the bus, which rows of work are due."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from opentelemetry.trace import SpanKind

from peerage_bus.bus import Bus, Notice
from peerage_queue import policy
from peerage_queue.kinds import WorkKind
from peerage_runtime.telemetry.spans import span
from peerage_store.statements import Executor, Pool, Row, Statements
from peerage_store.trace_context import current_traceparent

log = logging.getLogger(__name__)

SQL = Statements(__package__, "dispatcher")

NUDGE_TOPIC = "work-due"
POLL_SECONDS = 0.25
PAUSE_SECONDS = 0.02
# A pass costs more as more work is due, so the pause grows with it.
PAUSE_TO_PASS = 2


async def nudge_dispatcher(bus: Bus) -> None:
    """Wakes the dispatcher early. A failure is harmless, because it also polls."""
    with suppress(Exception):
        await bus.broadcast(NUDGE_TOPIC, b"")


class Dispatcher:
    def __init__(self, pool: Pool, bus: Bus, after_pass: Callable[[], Awaitable[bool]]) -> None:
        """`after_pass` runs after each pass, and returns whether it made more work due."""
        self._pool = pool
        self._bus = bus
        self._after_pass = after_pass
        self._woken = asyncio.Event()
        self._after: dict[str, int] = {}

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
                if await self._after_pass():
                    self.wake()
            except Exception as problem:
                log.warning("Could not publish work (%s); retrying.", type(problem).__name__)
                await asyncio.sleep(1)
            pause = PAUSE_TO_PASS * (time.monotonic() - began)
            await asyncio.sleep(min(max(pause, PAUSE_SECONDS), POLL_SECONDS))
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._woken.wait()

    async def _publish_work(self) -> None:
        due, self._after = await take_due(self._pool, self._after)
        for row in due:
            # More work is likely to be due, in this workspace or in those not yet reached.
            if row["place"] == policy.SHARE or row["kind"] in self._after:
                self.wake()
            with span(f"send {row['kind']}", SpanKind.PRODUCER, parent=row["trace"]):
                notice = Notice(row["subject"], current_traceparent() or row["trace"])
                await self._bus.offer(row["kind"], notice)


async def take_due(db: Executor, after: dict[str, int]) -> tuple[list[Row], dict[str, int]]:
    """Marks due work as published, with at most `policy.SHARE` rows for a workspace and kind.

    Workspaces take turns. For each kind whose round is unfinished, `after` and the second result
    name the last workspace that had its turn.
    """
    rows = await SQL.take_due.rows(
        db,
        turn_at=SQL.turn_at.clause(),
        wake_at=SQL.wake_at.clause(),
        kinds=list(WorkKind),
        after=[after.get(kind, 0) for kind in WorkKind],
        workspaces=policy.WORKSPACES_PER_PASS,
        wakes=policy.WAKES_PER_PASS,
        share=policy.SHARE,
        overdue=policy.OVERDUE,
    )
    reached = {row["kind"]: row["workspace_id"] for row in rows if row["subject"] is None}
    return [row for row in rows if row["subject"] is not None], reached
