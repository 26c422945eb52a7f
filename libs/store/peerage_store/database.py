"""Connections to Postgres."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from urllib.parse import parse_qs, urlsplit

import asyncpg

from peerage_domain.errors import StartupError
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements("peerage_store", "database")

STATEMENTS_KEPT = 256


@asynccontextmanager
async def open_pool(url: str, size: int, purpose: str = "service") -> AsyncIterator[Pool]:
    try:
        pool = await asyncpg.create_pool(
            url,
            min_size=1,
            max_size=size,
            timeout=10,
            server_settings={"application_name": _application_name(url, purpose)},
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


def _application_name(url: str, purpose: str) -> str:
    """It tells this version's connections from those of 0.1.0. A name in the URL follows it."""
    given = parse_qs(urlsplit(url).query).get("application_name", [])
    return " ".join([f"peerage-{purpose}/{version('peerage')}", *given[-1:]])


async def _get_ready(connection: Connection) -> None:
    await SQL.planner_settings.run(connection)
    # asyncpg looks up each array type that is new to a connection. One look-up finds them all.
    await SQL.array_types.row(connection)


async def _keep_as_is(_: object) -> None:
    """No request changes session state, so the pool's reset would only cost a round trip."""
