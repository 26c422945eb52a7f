"""Wakes work that is parked for a model, for as long as any process has one.

A process with no model, of this version or of 0.1.0, may park work at any time.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from peerage_queue.kinds import WorkKind
from peerage_runtime.periodic import Loop, every
from peerage_store.statements import Clause, Executor, Pool, Statements

SQL = Statements(__package__, "model_heartbeats")

ANNOUNCE_SECONDS = 3
ALIVE_FOR = timedelta(seconds=15)


@asynccontextmanager
async def running_models(pool: Pool, kinds: Sequence[WorkKind]) -> AsyncIterator[list[Loop]]:
    """Yields the loop that keeps announcing that this process has a model for these kinds."""
    if not kinds:
        yield []
        return
    runner = uuid.uuid4()

    async def announce_models() -> None:
        await SQL.announce.run(pool, id=runner, kinds=kinds, period=ALIVE_FOR)
        await wake_for_model(pool, Clause())

    await announce_models()
    try:
        yield [every(ANNOUNCE_SECONDS, announce_models)]
    finally:
        with suppress(Exception):  # It runs out by itself.
            await asyncio.wait_for(SQL.withdraw.run(pool, id=runner), 2)


def can_wake() -> Clause:
    """An SQL condition: the work row `w` is parked for a model that some process has."""
    return SQL.can_wake.clause()


async def wake_for_model(db: Executor, scope: Clause) -> bool:
    return bool(await SQL.wake.value(db, can_wake=can_wake(), scope=scope))


async def has_runner(db: Executor, kind: WorkKind) -> bool:
    return bool(await SQL.any_alive.value(db, kind=kind))
