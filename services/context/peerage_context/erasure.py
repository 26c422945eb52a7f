"""Purges an erased target's points from the index, since even a sparse vector hints at words."""

from peerage_context.index.index import Index, Indexers
from peerage_context.index.store import Where
from peerage_queue.job import Job
from peerage_queue.outcomes import Done, More, Outcome
from peerage_queue.store import request_next_purge
from peerage_store.database import transaction
from peerage_store.erasure.record import Erasure, pending_erasure
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "erasure")

BATCH = 5000


async def purge_index(pool: Pool, index: Index, job: Job) -> Outcome:
    erasure = await pending_erasure(pool, job.subject)
    if erasure is None:
        return Done()
    async with transaction(pool) as tx:
        dropped = await SQL.take_dropped.column(tx, workspace=erasure.workspace, limit=BATCH)
        await _delete(index.conclusions, Where(erasure.workspace, keys=dropped))
    if dropped:
        return More()
    marked = await SQL.marked_messages.column(pool, erasure=erasure.key)
    await _delete(index.messages, Where(erasure.workspace, keys=marked))
    if whole := _all_of_target(erasure):
        await _delete(index.messages, whole)
    await request_next_purge(pool, erasure, done=job.kind)
    return Done()


async def sweep_dropped(pool: Pool, index: Index) -> None:
    """Deletes the points of conclusions that Rederive dropped, which would crowd out new ones."""
    async with transaction(pool) as tx:
        for row in await SQL.sweep_dropped.rows(tx, limit=BATCH):
            await _delete(index.conclusions, Where(row["workspace_id"], keys=row["keys"]))


def _all_of_target(erasure: Erasure) -> Where | None:
    return {
        "session": Where(erasure.workspace, sessions=[erasure.target]),
        "peer": Where(erasure.workspace, peers=[erasure.target, *erasure.aliases]),
        "workspace": Where(erasure.workspace),
    }.get(erasure.target_kind)


async def _delete(indexers: Indexers, where: Where) -> None:
    for indexer in (indexers.keyword, indexers.dense):
        await indexer.collection.delete(where)
