"""The deriver's step of merging two peers, which moves the old peer's memory to the kept one."""

from peerage_deriver.memory.writer import INDEXING, refresh_beliefs, request_reconciliation
from peerage_deriver.repeats.variants import link_variants
from peerage_queue.job import Job
from peerage_queue.outcomes import Done, Outcome
from peerage_queue.store import Subject, drop_peer_work, request_work, rewind
from peerage_store.database import transaction
from peerage_store.erasure.lock import exclude_writers
from peerage_store.reads.catalog import workspace_by_key
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "peer_merge")


async def merge_memory(pool: Pool, job: Job) -> Outcome:
    async with transaction(pool) as tx:
        await exclude_writers(tx, job.workspace)
        if workspace := await workspace_by_key(tx, job.workspace):
            moved = await merge_aliases(tx, workspace.key, job.subject)
            await request_reconciliation(tx, workspace, set(moved))
    return Done()


async def merge_aliases(tx: Connection, workspace: int, kept: int) -> list[int]:
    """Returns the conclusions that were moved. Call it under `exclude_writers`."""
    changed = []
    for old in await SQL.aliases.column(tx, kept=kept):
        await SQL.dream_again.run(tx, kept=kept, old=old)
        about = await SQL.move_conclusions.column(tx, kept=kept, old=old)
        changed += about + await _move_observer(tx, kept, old)
        for statement in (SQL.move_cards, SQL.move_fields, SQL.move_summaries, SQL.drop_dreamed):
            await statement.run(tx, workspace=workspace, kept=kept, old=old)
        await drop_peer_work(tx, workspace, old)
        if about:
            await _reindex(tx, Subject.of_peer(workspace, kept), after=min(about) - 1)
    if changed:
        await refresh_beliefs(tx, changed)
        await link_variants(tx, changed)
    return changed


async def _move_observer(tx: Connection, kept: int, old: int) -> list[int]:
    twins = SQL.twins.clause(kept=kept, old=old)
    await SQL.move_audiences.run(tx, kept=kept, old=old)
    await SQL.point_to_twins.run(tx, twins=twins)
    shared = await SQL.yield_to_twins.column(tx, twins=twins)
    return shared + await SQL.move_beliefs.column(tx, kept=kept, old=old)


async def _reindex(tx: Connection, peer: Subject, *, after: int) -> None:
    """An index point names the peer that it is about, so moved conclusions are indexed again."""
    await request_work(tx, INDEXING, peer)
    for kind in INDEXING:
        await rewind(tx, kind, [peer.key], after)
