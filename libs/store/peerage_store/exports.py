"""Keeps an export or a restore from overlapping with an erasure or a merge of peers."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg

from peerage_domain.errors import InvalidArgument, Unavailable
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.erasure.lock import Outdated
from peerage_store.reads.catalog import Workspace, locate
from peerage_store.statements import Connection, Executor, Pool, Statements

SQL = Statements(__package__, "exports")

POLL_SECONDS = 0.2
POLLS = 150
ERASURE_UNDER_WAY = (
    "An erasure or a merge is under way in this workspace; try again when it is done."
)


async def is_quiescent(db: Executor, workspace: Workspace) -> bool:
    """Whether no erasure or merge is under way, so that no row is waiting to be purged or moved."""
    return not await SQL.is_erasing_or_merging.value(db, workspace=workspace.key)


async def wait_for_erasures(pool: Pool, name: str) -> Workspace:
    for _ in range(POLLS):
        workspace = (await locate(pool, name)).workspace
        if await is_quiescent(pool, workspace):
            return workspace
        await asyncio.sleep(POLL_SECONDS)
    raise Unavailable(ERASURE_UNDER_WAY)


@asynccontextmanager
async def restoring(pool: Pool, name: str) -> AsyncIterator[tuple[Connection, Workspace]]:
    """Opens the transaction for one batch. A workspace restores one batch at a time."""
    workspace = await wait_for_erasures(pool, name)
    try:
        async with transaction(pool) as tx:
            await SQL.lock.run(tx, workspace=workspace.key)
            now = await Inputs(workspace).lock(tx)
            if now.erasure_epoch != workspace.erasure_epoch:  # An erasure or a merge has begun.
                raise Outdated
            yield tx, workspace
    except (Outdated, asyncpg.DeadlockDetectedError):
        raise Unavailable("The workspace changed meanwhile; send the batch again.") from None
    except asyncpg.IntegrityConstraintViolationError as problem:
        rule = problem.as_dict().get("constraint_name", "required fields")
        raise InvalidArgument(f"An entry breaks the rule on {rule}; export it again.") from None
    except asyncpg.DataError:
        raise InvalidArgument("An entry holds a value out of range; export it again.") from None
