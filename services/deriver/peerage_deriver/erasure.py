"""The deriver's step of an erasure, which deletes all that was derived from the target."""

from peerage_deriver.memory.support import drop_derivations, drop_unsupported, lock_observed
from peerage_deriver.peer_merge import merge_aliases
from peerage_queue.job import Job
from peerage_queue.kinds import WorkKind
from peerage_queue.outcomes import Done, More, Outcome
from peerage_queue.store import request_next_purge, rewind
from peerage_store.database import transaction
from peerage_store.erasure.lock import exclude_writers, join_writers
from peerage_store.erasure.record import Erasure, pending_erasure
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "erasure")

BATCH = 1000
# The job's cursor once memory is clean; summaries are not rolled forward before then.
DONE = 1


async def purge_memory(pool: Pool, job: Job) -> Outcome:
    """Each batch locks only the peers that it touches, so the rest of the workspace goes on."""
    erasure = await pending_erasure(pool, job.subject)
    if erasure is None or job.cursor == DONE:
        return Done()
    async with transaction(pool) as tx:
        await join_writers(tx, erasure.workspace)
        if await _purge_batch(tx, erasure):
            return More()
    async with transaction(pool) as tx:
        # Waits for any indexer that read a conclusion before a batch deleted it.
        await exclude_writers(tx, erasure.workspace)
        if erasure.aliases:
            await merge_aliases(tx, erasure.workspace, erasure.target)
        if await _purge_batch(tx, erasure):
            return More()
        await _drop_cards_and_summaries(tx, erasure)
        await request_next_purge(tx, erasure, done=job.kind)
        await job.advance(tx, DONE)
    return Done()


async def _purge_batch(tx: Connection, erasure: Erasure) -> bool:
    """Returns whether there was anything to delete."""
    erased = await SQL.erased_derivations.rows(tx, erasure=erasure.key, limit=BATCH)
    weakened = [row["conclusion_id"] for row in erased]
    if erased:
        await lock_observed(tx, weakened)
        await drop_derivations(tx, [row["id"] for row in erased])
    elif erasure.target_kind == "peer":
        weakened = await SQL.held_by.column(tx, peer=erasure.target, limit=BATCH)
        await lock_observed(tx, weakened)
        await SQL.drop_observer.run(tx, peer=erasure.target, conclusions=weakened)
    if weakened:
        dropped = await drop_unsupported(tx, weakened)
        await SQL.add_to_receipt.run(tx, erasure=erasure.key, conclusions=dropped, summaries=0)
    return bool(weakened)


async def _drop_cards_and_summaries(tx: Connection, erasure: Erasure) -> None:
    await SQL.drop_own_rows.run(tx, kind=erasure.target_kind, target=erasure.target)
    sessions = await SQL.drop_summaries.rows(tx, erasure=erasure.key)
    if erasure.target_kind == "peer":
        await SQL.drop_witness.run(tx, peer=erasure.target)
    dropped = sum(row["dropped"] for row in sessions)
    await SQL.add_to_receipt.run(tx, erasure=erasure.key, conclusions=0, summaries=dropped)
    await rewind(tx, WorkKind.SUMMARIZE, [row["session_id"] for row in sessions])
