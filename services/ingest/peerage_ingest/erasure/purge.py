"""The last step of an erasure: deletes the messages and the target, and completes the receipt."""

from datetime import timedelta

from peerage.v1.events_pb2 import Event
from peerage_ingest.erasure.tombstones import keep_fingerprints
from peerage_ingest.event_relay import drop_unsent_events
from peerage_ingest.messages.session_cache import fence_appends
from peerage_ingest.usage import reassign_usage
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting
from peerage_queue.outcomes import Done, More, Outcome, Parked
from peerage_queue.store import drop_work
from peerage_store.database import transaction
from peerage_store.erasure.record import Erasure, pending_erasure
from peerage_store.ledgers.events import emit
from peerage_store.reads.catalog import workspace_by_key
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "purge")

BATCH = 2000
# The job's cursor once no write can add to the target. After that, the cursor is a session key.
FENCED = 1
RECHECK_AFTER = timedelta(milliseconds=250)


async def purge_records(pool: Pool, job: Job) -> Outcome:
    erasure = await pending_erasure(pool, job.subject)
    if erasure is None:
        return Done()
    if job.cursor < FENCED:
        await _wait_for_writes(pool, erasure, job)
    async with transaction(pool) as tx:
        if await SQL.delete_messages.value(tx, erasure=erasure.key, limit=BATCH) == BATCH:
            return More()
        if erasure.target_kind == "peer" and await _drop_witness(tx, erasure.target, job):
            return More()
    async with transaction(pool) as tx:
        if await SQL.has_earlier_erasure.value(
            tx, workspace=erasure.workspace, erasure=erasure.key
        ):
            return Parked(Waiting.SCHEDULE, RECHECK_AFTER)
        if await SQL.delete_messages.value(tx, erasure=erasure.key, limit=BATCH):
            return More()
        await _complete(tx, erasure)
    return Done()


async def _wait_for_writes(pool: Pool, erasure: Erasure, job: Job) -> None:
    """Waits out or fails the writes that began before the tombstone and could commit after it."""
    target = {"kind": erasure.target_kind, "target": erasure.target}
    # Not in the transaction below: a writer locks its session first, and would deadlock with it.
    await SQL.wait_for_row_locks.run(pool, **target)
    async with transaction(pool) as tx:
        await fence_appends(tx, await SQL.sessions_concerned.column(tx, **target))
    async with transaction(pool) as tx:
        await keep_fingerprints(tx, erasure.key, [])
        await job.advance(tx, FENCED)


async def _drop_witness(tx: Connection, peer: int, job: Job) -> bool:
    """Takes the peer off other people's messages, and returns whether there may be more."""
    sessions = await SQL.drop_witness.column(tx, peer=peer, from_session=job.cursor, limit=BATCH)
    if sessions:
        await job.advance(tx, max(sessions))
    return len(sessions) == BATCH


async def _complete(tx: Connection, erasure: Erasure) -> None:
    await drop_unsent_events(tx, erasure)
    if erasure.target_kind == "peer":
        await reassign_usage(tx, erasure.workspace, erasure.target)
    if erasure.target_kind == "workspace":
        await SQL.drop_requests.run(tx, workspace=erasure.workspace)
        await SQL.blank_receipts.run(tx, workspace=erasure.workspace)
    await SQL.delete_target.run(tx, kind=erasure.target_kind, target=erasure.target)
    await SQL.complete.run(tx, erasure=erasure.key)
    await drop_work(tx, erasure.target_kind, erasure.target, erasure=erasure.key)
    if workspace := await workspace_by_key(tx, erasure.workspace):
        done = Event(type="erasure.completed", workspace_id=workspace.name, ids=[erasure.id])
        await emit(tx, workspace.key, [done])
