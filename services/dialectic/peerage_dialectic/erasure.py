"""The dialectic's step of an erasure, which deletes questions and answers that used the target."""

from peerage_dialectic.background import answer_store, question_store
from peerage_dialectic.cache import clear_cache
from peerage_queue.job import Job
from peerage_queue.outcomes import Done, Outcome
from peerage_queue.store import request_next_purge
from peerage_store.database import transaction
from peerage_store.erasure.lock import exclude_writers
from peerage_store.erasure.record import pending_erasure
from peerage_store.reads.catalog import workspace_by_key
from peerage_store.statements import Pool


async def purge_answers(pool: Pool, job: Job) -> Outcome:
    async with transaction(pool) as tx:
        erasure = await pending_erasure(tx, job.subject)
        if erasure is None:
            return Done()
        await exclude_writers(tx, erasure.workspace)
        workspace = await workspace_by_key(tx, erasure.workspace)
        # The cache knows its inputs only by their hash, and costs little to fill again.
        await clear_cache(tx, erasure.workspace)
        await question_store.purge(tx, erasure.workspace, workspace)
        await answer_store.purge(tx, erasure.workspace, whole=workspace is None)
        await request_next_purge(tx, erasure, done=job.kind)
    return Done()
