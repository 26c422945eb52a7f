"""What an export and both halves of a restore share."""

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
UNSETTLED = "An erasure or a merge is under way in this workspace; try again when it is done."


async def is_settled(db: Executor, workspace: Workspace) -> bool:
    """While it is, the workspace holds no tombstone and no memory of a merged peer."""
    return not await SQL.unsettled.value(db, workspace=workspace.key)


async def settled_workspace(pool: Pool, name: str) -> Workspace:
    for _ in range(POLLS):
        workspace = (await locate(pool, name)).workspace
        if await is_settled(pool, workspace):
            return workspace
        await asyncio.sleep(POLL_SECONDS)
    raise Unavailable(UNSETTLED)


@asynccontextmanager
async def restoring(pool: Pool, name: str) -> AsyncIterator[tuple[Connection, Workspace]]:
    """One batch's transaction. A workspace takes one batch at a time."""
    workspace = await settled_workspace(pool, name)
    try:
        async with transaction(pool) as tx:
            await SQL.lock.run(tx, workspace=workspace.key)
            now = await Inputs(workspace).lock(tx)
            if now.erasure_epoch != workspace.erasure_epoch:  # It is no longer known to be settled.
                raise Outdated
            yield tx, workspace
    except (Outdated, asyncpg.DeadlockDetectedError):
        raise Unavailable("The workspace changed meanwhile; send the batch again.") from None
    except asyncpg.IntegrityConstraintViolationError as problem:
        rule = problem.as_dict().get("constraint_name", "required fields")
        raise InvalidArgument(f"An entry breaks the rule on {rule}; export it again.") from None
    except asyncpg.DataError:
        raise InvalidArgument("An entry holds a value out of range; export it again.") from None
