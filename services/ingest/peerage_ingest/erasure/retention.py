"""Erases messages that are older than their workspace's retention period, and old request ids."""

import time
from collections.abc import Callable
from contextlib import suppress

from peerage_ingest.erasure.tombstones import RETENTION, AlreadyGone, Target, begin_erasure
from peerage_store.database import transaction
from peerage_store.reads.catalog import workspace_by_key
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "retention")

POLL_SECONDS = 2
# An erasure can restart running model work, so sweeps are infrequent.
SWEEP_SECONDS = 3600
BATCH = 5000


class Retention:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher
        # By workspace and period, so that a new period is acted on at once.
        self._next_sweeps: dict[tuple[int, int], float] = {}

    async def enforce(self) -> None:
        periods = [(row["id"], row["days"]) for row in await SQL.periods.rows(self._pool)]
        self._next_sweeps = {period: self._next_sweeps.get(period, 0) for period in periods}
        for period in periods:
            if self._next_sweeps[period] <= time.monotonic() and await self._sweep(*period):
                self._next_sweeps[period] = time.monotonic() + SWEEP_SECONDS

    async def _sweep(self, key: int, days: int) -> bool:
        """Returns whether nothing overdue is left."""
        workspace = await workspace_by_key(self._pool, key)
        if workspace is None or workspace.erasing:  # Finish one batch before the next.
            return False
        overdue = await SQL.overdue.column(self._pool, workspace=key, days=days, limit=BATCH)
        if overdue:
            with suppress(AlreadyGone):  # Another replica was first.
                async with transaction(self._pool) as tx:
                    target = Target(workspace, "message", overdue)
                    await begin_erasure(tx, target, RETENTION, for_good=True)
            self._wake_dispatcher()
        return len(overdue) < BATCH


async def drop_expired_requests(pool: Pool) -> None:
    await SQL.drop_expired_requests.run(pool)
