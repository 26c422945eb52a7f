"""Connections to Postgres."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

import asyncpg

from peerage_domain.errors import StartupError
from peerage_store.database_url import DatabaseUrl
from peerage_store.statements import Connection, Pool, Statements

log = logging.getLogger(__name__)

SQL = Statements(__package__, "database")

STATEMENT_CACHE_SIZE = 256

_NO_CHANNEL_BINDING = (
    "Peerage's driver has no channel binding. In place of channel_binding=require it checks "
    "the certificate and name of Postgres, as sslmode=verify-full does, against sslrootcert or "
    "else the system's authorities."
)


def read_url(url: str) -> DatabaseUrl:
    try:
        return DatabaseUrl.parse(url)
    except ValueError as problem:
        raise StartupError(f"Cannot read PEERAGE_DATABASE_URL: {problem}.") from None


def check_url(url: str) -> None:
    """Warns of what the URL asks for and does not get. A command calls it once, as it starts."""
    if url and read_url(url).wants_channel_binding:
        log.warning(_NO_CHANNEL_BINDING)


@asynccontextmanager
async def open_pool(url: str, size: int, purpose: str = "service") -> AsyncIterator[Pool]:
    target = read_url(url)
    try:
        pool = await asyncpg.create_pool(
            target.for_asyncpg(),
            min_size=1,
            max_size=size,
            timeout=target.connect_seconds,
            server_settings={"application_name": _application_name(target, purpose)},
            init=partial(_init_connection, target),
            reset=_skip_reset,
            max_cached_statement_lifetime=0,
            statement_cache_size=STATEMENT_CACHE_SIZE if target.keeps_statements else 0,
        )
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as problem:
        raise StartupError(f"Cannot use Postgres at {target.shown}: {_advice(problem)}") from None
    try:
        yield pool
    finally:
        pool.terminate()


@asynccontextmanager
async def transaction(pool: Pool) -> AsyncIterator[Connection]:
    async with pool.acquire() as connection, connection.transaction():
        yield connection


@asynccontextmanager
async def rolled_back(connection: Connection) -> AsyncIterator[None]:
    """Undoes what is done in it, for a preview. Within a transaction, it uses a savepoint."""
    never_committed = connection.transaction()
    await never_committed.start()
    try:
        yield
    finally:
        await never_committed.rollback()


def _advice(problem: Exception) -> str:
    if isinstance(
        problem, asyncpg.DuplicatePreparedStatementError | asyncpg.InvalidSQLStatementNameError
    ):
        return "its pooler keeps no prepared statements. Add pgbouncer=true to the URL."
    return f"{str(problem) or 'no answer'}. Check PEERAGE_DATABASE_URL."


def _application_name(target: DatabaseUrl, purpose: str) -> str:
    """Distinguishes our connections from those of 0.1.0. A name given in the URL is appended."""
    given = target.parameters.get("application_name", "")
    return f"peerage-{purpose}/{version('peerage')} {given}".rstrip()


async def _init_connection(target: DatabaseUrl, connection: Connection) -> None:
    if not target.pooled:  # Behind a pooler, the settings would affect the connection's next user.
        await SQL.planner_settings.run(connection)
    # asyncpg looks up each array type that is new to a connection. One look-up finds them all.
    await SQL.array_types.row(connection)


async def _skip_reset(_: object) -> None:
    """No request changes session state, so the pool's reset would only cost a round trip."""
