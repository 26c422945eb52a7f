"""Reads erasure receipts: by id, by the request that made one, or as a list."""

import asyncio
import time

from peerage.v1 import erasure_pb2 as pb
from peerage_domain.errors import NotFound
from peerage_ingest.erasure.tombstones import digest_of
from peerage_runtime.rpc.deadline import time_to_work
from peerage_store.pages import page_of
from peerage_store.reads.catalog import locate
from peerage_store.statements import Clause, Executor, Pool, Row, Statements

SQL = Statements(__package__, "receipts")

LONGEST_WAIT_SECONDS = 60


class Receipts:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def GetErasure(self, request: pb.GetErasureRequest) -> pb.GetErasureResponse:
        give_up = time.monotonic() + (time_to_work(LONGEST_WAIT_SECONDS) if request.wait else 0)
        pause = 0.02
        while True:
            erasure = await receipt_of(self._pool, request.workspace_id, request.erasure_id)
            if erasure.HasField("completed_at") or time.monotonic() >= give_up:
                return pb.GetErasureResponse(erasure=erasure)
            # Back off, so that many waiters do not take the pool's connections from writes.
            await asyncio.sleep(pause := min(pause * 1.3, 0.5))

    async def ListErasures(self, request: pb.ListErasuresRequest) -> pb.ListErasuresResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        listing = SQL.listing.clause(which=SQL.in_workspace.clause(workspace=workspace.key))
        rows, page = await page_of(self._pool, listing, request.page, newest_first=True)
        erasures = [_erasure_from(row, request.workspace_id) for row in rows]
        return pb.ListErasuresResponse(erasures=erasures, page=page)


async def receipt_of(db: Executor, workspace: str, erasure_id: str) -> pb.Erasure:
    which = SQL.with_id.clause(id=erasure_id, digest=digest_of(workspace))
    if found := await _find(db, workspace, which):
        return found
    raise NotFound("erasure", erasure_id)


async def receipt_for_request(db: Executor, workspace: str, digest: bytes) -> pb.Erasure | None:
    return await _find(db, workspace, SQL.of_request.clause(request=digest))


async def _find(db: Executor, workspace: str, which: Clause) -> pb.Erasure | None:
    row = await SQL.listing.row(db, which=which)
    return _erasure_from(row, workspace) if row else None


def _erasure_from(row: Row, workspace: str) -> pb.Erasure:
    return pb.Erasure(
        id=row["public_id"],
        target_kind=row["target_kind"],
        target_id=workspace if row["target_kind"] == "workspace" else row["target_name"],
        session_id=row["session_name"],
        peer_id=row["peer_name"],
        said_at=row["said_at"],
        requested_at=row["requested_at"],
        requested_by=row["actor"],
        completed_at=row["completed_at"],
        message_count=row["message_count"],
        conclusion_count=row["conclusion_count"],
        summary_count=row["summary_count"],
        held_count=row["held_count"],
        correction_count=row["correction_count"],
    )
