"""The last step of erasure: the records go, and the receipt is written."""

from peerage.v1.events_pb2 import Event
from peerage_store.catalog import workspace_by_key
from peerage_store.database import transaction
from peerage_store.erasures import open_erasure
from peerage_store.events import emit
from peerage_store.requests import drop_requests_of
from peerage_store.statements import Pool, Statements
from peerage_store.work import Job, drop_work

SQL = Statements("peerage_ingest", "purging")

BATCH = 2000


async def purge_records(pool: Pool, job: Job) -> bool:
    async with transaction(pool) as tx:
        erasure = await open_erasure(tx, job.subject)
        if erasure is None:
            return False
        if await SQL.delete_messages.value(tx, erasure=erasure.key, limit=BATCH):
            return True
        await SQL.delete_target.run(tx, kind=erasure.target_kind, target=erasure.target)
        if erasure.target_kind == "workspace":
            await drop_requests_of(tx, erasure.workspace)
        await SQL.complete.run(tx, erasure=erasure.key)
        await drop_work(tx, erasure.target_kind, erasure.target, erasure=erasure.key)
        if workspace := await workspace_by_key(tx, erasure.workspace):
            done = Event(type="erasure.completed", workspace_id=workspace.name, ids=[erasure.id])
            await emit(tx, workspace.key, [done])
    return False
