"""The transaction in which a user changes memory."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from typing import TypeVar

from peerage_deriver.memory.writer import lock_memory
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.erasure.lock import retry_after_erasure
from peerage_store.reads.catalog import ResolvedNames, locate
from peerage_store.statements import Connection, Pool

_T = TypeVar("_T")


async def edit_memory(
    pool: Pool,
    workspace: str,
    edit: Callable[[Connection, ResolvedNames], Awaitable[_T]],
    *,
    peers: Collection[str] = (),
    sessions: Collection[str] = (),
) -> _T:
    """Runs `edit` with the peers' memory locked. It retries if a name is erased meanwhile."""

    async def attempt() -> _T:
        resolved = await locate(pool, workspace, sessions=sessions, peers=peers)
        named = Inputs.of(resolved)
        async with transaction(pool) as tx:
            await lock_memory(tx, named, resolved.peers.values())
            return await edit(tx, replace(resolved, workspace=named.workspace))

    return await retry_after_erasure(attempt)
