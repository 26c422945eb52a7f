"""Applies migrations to a database that is in use. CONTRIBUTING.md says how to write one."""

import asyncio
import itertools
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TypeVar

import asyncpg

from peerage_domain.errors import StartupError
from peerage_store.database import open_pool, transaction
from peerage_store.statements import Clause, Executor, Pool, Statement, Statements

SQL = Statements(__package__, "migrator")
SHIPPED = files("peerage_store") / "migrations"

PATIENCE_SECONDS = 300
PAUSE_SECONDS = 0.5
WATCH_SECONDS = 0.1
# Requests queue behind a migration that waits for a lock, so each wait is short. The last is
# longer, because autovacuum gives way only to one that has waited for a second.
LOCK_TIMEOUTS = ("300ms", "300ms", "300ms", "300ms", "1500ms")

_OWN_STEP = re.compile(
    r"^(?:CREATE (?:UNIQUE )?INDEX CONCURRENTLY (?:IF NOT EXISTS )?(?P<index>\w+)"
    r"|(?P<batches>-- in batches\n))(?s:.*?);[ \t]*$",
    re.MULTILINE,
)
_CODE = re.compile(r"^[ \t]*(?!--)\S", re.MULTILINE)

Report = Callable[[str], None]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Step:
    sql: str
    # The name of the index that it builds concurrently.
    index: str | None = None
    in_batches: bool = False


async def migrate(
    url: str, report: Report, folder: Traversable = SHIPPED, patience: float = PATIENCE_SECONDS
) -> list[str]:
    """Applies the missing migrations in order, and returns their names."""
    async with open_pool(url, 3, purpose="migrator") as pool, _migration_lock(pool, report):
        migrator = _Migrator(pool, report, patience)
        missing = await missing_migrations(pool, folder)
        for name in missing:
            await migrator.apply(name, (folder / name).read_text("utf-8"))
        return missing


async def missing_migrations(db: Executor, folder: Traversable = SHIPPED) -> list[str]:
    shipped = {file.name for file in folder.iterdir() if file.name.endswith(".sql")}
    return sorted(shipped - await applied_migrations(db))


async def applied_migrations(db: Executor) -> set[str]:
    ledger = await SQL.ledger.value(db)
    return set(await SQL.applied.column(db, ledger=Clause(ledger))) if ledger else set()


def _steps(text: str) -> Iterator[Step]:
    at = 0
    for found in _OWN_STEP.finditer(text):
        if _CODE.search(before := text[at : found.start()]):
            yield Step(before)
        yield Step(found[0], found["index"], bool(found["batches"]))
        at = found.end()
    if _CODE.search(rest := text[at:]):
        yield Step(rest)


@asynccontextmanager
async def _migration_lock(pool: Pool, report: Report) -> AsyncIterator[None]:
    """Lets one process migrate at a time. The lock is transaction-level, to work with PgBouncer.

    A concurrent index build waits for every transaction that holds a snapshot. So other migrators
    poll instead of blocking, and the holder runs no query while it holds the lock.
    """
    for tries in itertools.count():
        async with pool.acquire() as guard, guard.transaction(isolation="read_committed"):
            if await SQL.try_lock.value(guard):
                await SQL.release_snapshot.run(guard)
                yield
                return
        if not tries:
            report("Another process is migrating the database. Waiting for it.")
        await asyncio.sleep(PAUSE_SECONDS)


class _Migrator:
    def __init__(self, pool: Pool, report: Report, patience: float) -> None:
        self._pool = pool
        self._report = report
        self._patience = patience
        self._blocker = "another session"

    async def apply(self, name: str, text: str) -> None:
        """Records each step as it ends, so that an interrupted run resumes where it stopped."""
        steps = list(_steps(text))
        records = [*(f"{name}#{number}" for number in range(1, len(steps))), name]
        try:
            async with self._reporting_blockers(name):
                for step, record in zip(steps, records, strict=True):
                    if record not in await applied_migrations(self._pool):
                        await self._run(step, record)
        except (asyncpg.LockNotAvailableError, asyncpg.DeadlockDetectedError):
            raise StartupError(
                f"Migration {name} could not get a lock in {self._patience:g} seconds, because "
                f"of {self._blocker}. Let that end, then migrate again."
            ) from None
        except asyncpg.PostgresError as problem:
            raise StartupError(f"Migration {name} failed: {problem.message}.") from None

    async def _run(self, step: Step, record: str) -> None:
        if step.index:
            await self._retried(lambda _: self._build_index(step))
        elif step.in_batches:
            after: int | None = 0
            while after is not None:
                after = await self._retried(partial(self._run_batch, step, after))
        await self._retried(partial(self._commit, step, record))

    async def _retried(self, attempt: Callable[[str], Awaitable[T]]) -> T:
        give_up, timeouts = time.monotonic() + self._patience, itertools.cycle(LOCK_TIMEOUTS)
        while True:
            try:
                return await attempt(next(timeouts))
            except (asyncpg.LockNotAvailableError, asyncpg.DeadlockDetectedError):
                if time.monotonic() >= give_up:
                    raise
            await asyncio.sleep(PAUSE_SECONDS)

    async def _build_index(self, step: Step) -> None:
        """It needs no lock timeout: no read or write queues behind it."""
        valid = await SQL.index_is_valid.value(self._pool, index=step.index)
        if valid is False:
            await SQL.drop_index.run(self._pool, index=Clause(str(step.index)))
        if not valid:
            await self._pool.execute(step.sql)

    async def _run_batch(self, step: Step, after: int, timeout: str) -> int | None:
        async with transaction(self._pool) as tx:
            await SQL.set_lock_timeout.run(tx, timeout=timeout)
            last: int | None = await Statement(step.sql).value(tx, after=after)
            return last

    async def _commit(self, step: Step, record: str, timeout: str) -> None:
        async with transaction(self._pool) as tx:
            await SQL.set_lock_timeout.run(tx, timeout=timeout)
            await SQL.open_ledger.run(tx)
            if record in await applied_migrations(tx):  # A migrator of 0.1.0 got there first.
                return
            if not (step.index or step.in_batches):
                await tx.execute(step.sql)
            await SQL.record.run(tx, ledger=Clause(await SQL.ledger.value(tx)), name=record)

    @asynccontextmanager
    async def _reporting_blockers(self, name: str) -> AsyncIterator[None]:
        """Reports which session is blocking the migration, while it waits."""
        done = asyncio.Event()

        async def watch() -> None:
            while not await _is_set_within(done, WATCH_SECONDS):
                blocker = await SQL.blocker.value(self._pool)
                if blocker and blocker != self._blocker:
                    self._blocker = blocker
                    self._report(f"Migration {name} is waiting for {blocker}.")

        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            done.set()
            await watching


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()
