"""The second step of erasure: all that was derived from the target goes."""

from peerage_deriver.control.settling import settle
from peerage_domain.work import WorkKind
from peerage_store.database import transaction
from peerage_store.erasure_guard import exclude_writers
from peerage_store.erasures import Erasure, open_erasure, pass_on, tally
from peerage_store.statements import Connection, Pool, Statements
from peerage_store.work import Job, rewind

SQL = Statements("peerage_deriver", "purging")

BATCH = 1000
# The job's cursor once memory is clean; summaries are not rolled forward before then.
DONE = 1


async def purge_memory(pool: Pool, job: Job) -> bool:
    async with transaction(pool) as tx:
        erasure = await open_erasure(tx, job.subject)
        if erasure is None or job.cursor == DONE:
            return False
        await exclude_writers(tx, erasure.workspace)
        weakened = await SQL.drop_derivations.column(tx, erasure=erasure.key, limit=BATCH)
        if not weakened and erasure.target_kind == "peer":
            weakened = await SQL.drop_observer.column(tx, peer=erasure.target, limit=BATCH)
        if weakened:
            await tally(tx, erasure, conclusions=await settle(tx, weakened))
            return True
        await _drop_digests(tx, erasure)
        await pass_on(tx, erasure, done=job.kind)
        await job.advance(tx, DONE)
    return False


async def _drop_digests(tx: Connection, erasure: Erasure) -> None:
    await SQL.drop_own_rows.run(tx, kind=erasure.target_kind, target=erasure.target)
    sessions = await SQL.drop_summaries.rows(tx, erasure=erasure.key)
    await tally(tx, erasure, summaries=sum(row["dropped"] for row in sessions))
    await rewind(tx, WorkKind.SUMMARIZE, [row["session_id"] for row in sessions])
