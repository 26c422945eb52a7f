"""Previews an erasure by marking its target in a transaction that is rolled back."""

from functools import partial

from peerage.v1 import erasure_pb2 as pb
from peerage.v1.conclusions_pb2 import Conclusion
from peerage_ingest.erasure.tombstones import (
    Target,
    corrected_beliefs,
    held_about_others,
    insert_erasure,
    mark,
    take_corrections,
)
from peerage_store.database import rolled_back
from peerage_store.reads.beliefs import BeliefView, conclusion_from, source_from
from peerage_store.reads.catalog import ReadBounds
from peerage_store.statements import Connection, Pool, Row, Statements

SQL = Statements(__package__, "preview")

MAX_LISTED = 100
MAX_QUOTED = 20
MAX_QUOTE_CHARS = 2000


async def preview(pool: Pool, target: Target) -> pb.ForgetResponse:
    async with pool.acquire() as tx, rolled_back(tx):
        erasure = await insert_erasure(tx, target, "", for_good=True)
        conclusions, corrections = await _simulate(tx, target, erasure)
        messages = await SQL.messages.one(tx, erasure=erasure["id"], limit=MAX_LISTED)
        summaries = await SQL.summaries.value(tx, erasure=erasure["id"])
    first = (messages["ids"] or [])[:MAX_QUOTED]
    quoted = await SQL.quoted.rows(pool, ids=first, chars=MAX_QUOTE_CHARS)
    held = await held_about_others(target).newest(pool, MAX_LISTED) if erasure["held_count"] else []
    return pb.ForgetResponse(
        erasure=pb.Erasure(
            target_kind=target.kind,
            message_count=messages["count"],
            conclusion_count=conclusions["count"],
            summary_count=summaries,
            held_count=erasure["held_count"],
            correction_count=len(corrections) if target.with_corrections else 0,
        ),
        preview=pb.ErasurePreview(
            message_ids=messages["ids"],
            session_ids=messages["sessions"],
            messages=map(source_from, quoted),
            conclusions=await _read(pool, target, conclusions["ids"]),
            corrections=await _read(pool, target, corrections[:MAX_LISTED]),
            held=map(conclusion_from, held),
        ),
    )


async def _simulate(tx: Connection, target: Target, erasure: Row) -> tuple[Row, list[str]]:
    """Returns the conclusions that would be erased, and the corrections that could be."""
    lost = partial(SQL.conclusions.one, tx, erasure=erasure["id"], limit=MAX_LISTED)
    if target.kind == "workspace":
        return await lost(everything=True), []
    corrected = await corrected_beliefs(tx, target.workspace.key)
    await mark(tx, target, erasure)
    if target.with_corrections:
        corrections = await take_corrections(tx, erasure, corrected)
        return await lost(everything=False), corrections
    return await lost(everything=False), await take_corrections(tx, erasure, corrected)


async def _read(pool: Pool, target: Target, ids: list[str]) -> list[Conclusion]:
    rows = await BeliefView(ReadBounds(target.workspace)).by_public_ids(pool, ids)
    return [conclusion_from(row) for row in sorted(rows, key=lambda row: row["id"])]
