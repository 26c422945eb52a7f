"""Connections to Postgres, and its migrations."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from urllib.parse import urlsplit

import asyncpg

from peerage_domain.errors import StartupError
from peerage_store.statements import Connection, Executor, Pool, Statements

SQL = Statements("peerage_store", "database")

STATEMENTS_KEPT = 256


@asynccontextmanager
async def open_pool(url: str, size: int) -> AsyncIterator[Pool]:
    try:
        pool = await asyncpg.create_pool(
            url,
            min_size=1,
            max_size=size,
            timeout=10,
            init=_get_ready,
            reset=_keep_as_is,
            max_cached_statement_lifetime=0,
            statement_cache_size=STATEMENTS_KEPT,
        )
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as problem:
        place = url.rpartition("@")[2].partition("?")[0] or urlsplit(url).path
        raise StartupError(
            f"Cannot use Postgres at {place}: {problem or 'no answer'}. Check PEERAGE_DATABASE_URL."
        ) from None
    try:
        yield pool
    finally:
        pool.terminate()


@asynccontextmanager
async def transaction(pool: Pool) -> AsyncIterator[Connection]:
    async with pool.acquire() as connection, connection.transaction():
        yield connection


async def migrate(pool: Pool) -> list[str]:
    """Applies the missing migrations, all or none, and returns their names."""
    async with transaction(pool) as tx:
        await SQL.lock_migrations.run(tx)
        await SQL.create_migrations.run(tx)
        missing = await missing_migrations(tx)
        for name in missing:
            await tx.execute((files("peerage_store") / "migrations" / name).read_text("utf-8"))
            await SQL.record_migration.run(tx, name=name)
    return missing


async def missing_migrations(db: Executor) -> list[str]:
    known = await SQL.has_migrations.value(db)
    applied = set(await SQL.applied_migrations.column(db)) if known else set()
    shipped = (file.name for file in (files("peerage_store") / "migrations").iterdir())
    return sorted(name for name in shipped if name.endswith(".sql") and name not in applied)


async def _get_ready(connection: Connection) -> None:
    await SQL.planner_settings.run(connection)
    # asyncpg looks up each array type that is new to a connection. One look-up finds them all.
    await SQL.array_types.row(connection)


async def _keep_as_is(_: object) -> None:
    """No request changes session state, so the pool's reset would only cost a round trip."""
