"""The dry run of an erasure: its tombstone is laid, looked through, and rolled back."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from peerage.v1 import erasure_pb2 as pb
from peerage_ingest.tombstones import Target, mark, open_record
from peerage_store.beliefs import BeliefView, conclusion_from
from peerage_store.catalog import Reach
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements("peerage_ingest", "previewing")

MAX_LISTED = 100


async def preview(pool: Pool, target: Target) -> pb.ForgetResponse:
    everything = target.kind == "workspace"
    async with _rehearsal(pool) as tx:
        erasure = await open_record(tx, target, "", for_good=True)
        if not everything:
            await mark(tx, target, erasure)
        key = erasure["id"]
        messages = await SQL.messages.one(tx, erasure=key, limit=MAX_LISTED)
        summaries = await SQL.summaries.value(tx, erasure=key)
        conclusions = await SQL.conclusions.one(
            tx, erasure=key, everything=everything, limit=MAX_LISTED
        )
    beliefs = await BeliefView(Reach(target.workspace)).by_public_ids(pool, conclusions["ids"])
    return pb.ForgetResponse(
        erasure=pb.Erasure(
            target_kind=target.kind,
            message_count=messages["count"],
            conclusion_count=conclusions["count"],
            summary_count=summaries,
        ),
        preview=pb.ErasurePreview(
            message_ids=messages["ids"],
            session_ids=messages["sessions"],
            conclusions=map(conclusion_from, sorted(beliefs, key=lambda row: row["id"])),
        ),
    )


@asynccontextmanager
async def _rehearsal(pool: Pool) -> AsyncIterator[Connection]:
    async with pool.acquire() as connection:
        never_committed = connection.transaction()
        await never_committed.start()
        try:
            yield connection
        finally:
            await never_committed.rollback()
