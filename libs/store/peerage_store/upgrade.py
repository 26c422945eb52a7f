"""Tracks whether the upgrade from 0.1.0 is finished. New kinds of data wait until it is.

Watching connections only tells when to finish. Finishing is safe because the database then refuses
0.1.0: see migration 0011.
"""

from peerage_store.statements import Connection, Executor, Statements

SQL = Statements(__package__, "upgrade")

CONNECTIONS_NAMED = 5

# A process serves one database, and a finished upgrade stays finished.
_finished = False


async def is_finished(db: Executor) -> bool:
    global _finished
    _finished = _finished or await SQL.is_finished.value(db)
    return _finished


async def old_connections(db: Executor) -> list[str]:
    return await SQL.old_connections.column(db)


async def mark_finished(tx: Connection) -> None:
    await SQL.finish.run(tx)


async def why_unfinished(db: Executor) -> str:
    """An explanation for an operator, or "" once the upgrade is finished."""
    if await is_finished(db):
        return ""
    if not (old := await old_connections(db)):
        return "The upgrade from 0.1.0 finishes as soon as a service of this version runs."
    named = ", ".join(old[:CONNECTIONS_NAMED])
    more = f" and {len(old) - CONNECTIONS_NAMED} more" if old[CONNECTIONS_NAMED:] else ""
    return (
        "The upgrade from 0.1.0 is not finished, so model work and new kinds of data wait. These "
        f"PostgreSQL connections may be those of 0.1.0: {named}{more}. "
        "Stop 0.1.0. If it has stopped already, run `peerage migrate --finish`."
    )
