"""The transaction in which a user changes memory."""

from collections.abc import Awaitable, Callable, Collection
from typing import TypeVar

from peerage_deriver.remembering import lock_memory
from peerage_domain.errors import Unavailable
from peerage_store.catalog import Place, locate
from peerage_store.database import transaction
from peerage_store.erasure_guard import Outdated
from peerage_store.statements import Connection, Pool

ATTEMPTS = 5

_T = TypeVar("_T")


async def edit_memory(
    pool: Pool,
    workspace: str,
    edit: Callable[[Connection, Place], Awaitable[_T]],
    *,
    peers: Collection[str] = (),
    sessions: Collection[str] = (),
) -> _T:
    """Runs `edit` with the named peers' memory locked, again if an erasure gets in first."""
    for _ in range(ATTEMPTS):
        place = await locate(pool, workspace, sessions=sessions, peers=peers)
        try:
            async with transaction(pool) as tx:
                await lock_memory(tx, place.workspace, place.peers.values())
                return await edit(tx, place)
        except Outdated:
            continue
    raise Unavailable("Erasures keep changing this workspace; try again.")
