"""Releases items that were set aside, and requests the work that skipped them."""

from collections.abc import Sequence

from peerage_deriver.memory.support import lock_observed
from peerage_deriver.memory.writer import INDEXING, request_reconciliation
from peerage_domain.errors import NotFound
from peerage_queue.kinds import WorkKind
from peerage_queue.set_aside import ReleasedItem, release
from peerage_queue.store import Subject, request_work, rewind
from peerage_store.database import transaction
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "queue")


async def retry_set_aside(pool: Pool, workspace: Workspace, ids: Sequence[str] | None) -> int:
    """Releases these items, or all of them if `ids` is None. Returns how many there were."""
    async with transaction(pool) as tx:
        released = await release(tx, workspace.key, ids)
        if unknown := set(ids or ()) - {one.public_id for one in released}:
            raise NotFound("set-aside item", min(unknown), "see the queue's status")
        conclusions = [one.item.key for one in released if not one.session]
        await lock_observed(tx, conclusions)
        await request_reconciliation(tx, workspace, set(conclusions))
        for one in released:
            await (_redo_message(tx, workspace, one) if one.session else _redo_conclusion(tx, one))
    return len(released)


async def _redo_message(tx: Connection, workspace: Workspace, one: ReleasedItem) -> None:
    if one.kind is WorkKind.DISTILL:  # The windows after it are not paid for again.
        await SQL.read_again.run(
            tx, message=one.item.key, session=one.session, position=one.position
        )
        await request_work(tx, [one.kind], Subject.of_session(workspace.key, one.session))
        return
    await rewind(tx, one.kind, [one.session], one.position - 1)
    if one.kind is WorkKind.SUMMARIZE:
        await SQL.drop_summaries.run(tx, session=one.session, position=one.position)


async def _redo_conclusion(tx: Connection, one: ReleasedItem) -> None:
    """A set-aside conclusion was hidden from every model, so dreams must read it too."""
    await SQL.dream_again.run(tx, conclusion=one.item.key)
    if one.kind in INDEXING:
        await rewind(tx, one.kind, [one.peer], one.item.key - 1)
