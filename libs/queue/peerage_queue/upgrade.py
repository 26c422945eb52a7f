"""Finishes the upgrade from 0.1.0, and takes over the work that its workers held."""

from peerage_store import upgrade
from peerage_store.database import transaction
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "upgrade")


async def finish_if_alone(pool: Pool) -> bool:
    """Returns whether the upgrade is finished."""
    if not (await upgrade.is_finished(pool) or await upgrade.old_connections(pool)):
        await finish(pool)
    return await upgrade.is_finished(pool)


async def finish(pool: Pool) -> None:
    async with transaction(pool) as tx:
        await upgrade.mark_finished(tx)
        await SQL.end_old_leases.run(tx)
