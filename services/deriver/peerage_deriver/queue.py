"""Serves the state of the work queue, and waits on it."""

import asyncio
import time

from peerage.v1 import queue_pb2 as pb
from peerage_bus.bus import Bus
from peerage_deriver.extraction.trust import doubted_models
from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import check_size
from peerage_domain.work import WorkKind
from peerage_domain.write_tokens import WriteToken
from peerage_runtime.deadline import time_to_work
from peerage_runtime.workers import nudge_relay
from peerage_store import upgrade
from peerage_store.catalog import locate
from peerage_store.statements import Clause, Pool, Row, Statements
from peerage_store.work import rewind

SQL = Statements("peerage_deriver", "queue")

DEFAULT_WAIT_SECONDS = 60
MAX_WAIT_SECONDS = 3600
# Work begets work, as when a first reading leads to distilling and that to indexing. A wait
# follows this many generations, so that a session that is still being written cannot hold it.
GENERATIONS = 8
INDEX_KINDS = [
    WorkKind.INDEX_MESSAGES,
    WorkKind.EMBED_MESSAGES,
    WorkKind.INDEX_CONCLUSIONS,
    WorkKind.EMBED_CONCLUSIONS,
]


class Queue:
    def __init__(self, pool: Pool, bus: Bus) -> None:
        self._pool = pool
        self._bus = bus

    async def GetQueueStatus(self, request: pb.GetQueueStatusRequest) -> pb.GetQueueStatusResponse:
        check_size("peer_ids", request.peer_ids, 100)
        place = await locate(
            self._pool, request.workspace_id, sessions=[request.session_id], peers=request.peer_ids
        )
        scope = _scope(place.workspace.key, place.session_if_named(request.session_id))
        if request.peer_ids:
            scope &= SQL.on_peers.clause(peers=[place.peer(name) for name in request.peer_ids])
        if request.hurry:
            await self._hurry(scope)
        total, *sessions = await SQL.counts.rows(self._pool, scope=scope)
        return pb.GetQueueStatusResponse(
            counts=_counts_in(total),
            sessions={row["name"]: _counts_in(row) for row in sessions},
            failures=await self._failures(scope) if total["failing"] else [],
            doubted_models=await doubted_models(self._pool, place.workspace.key),
            ungrounded_count=await SQL.ungrounded.value(self._pool, workspace=place.workspace.key),
            upgrade_unfinished=not await upgrade.is_finished(self._pool),
        )

    async def WaitForMemory(self, request: pb.WaitForMemoryRequest) -> pb.WaitForMemoryResponse:
        if not 0 <= request.timeout_seconds <= MAX_WAIT_SECONDS:
            raise InvalidArgument(f"timeout_seconds must be from 0 to {MAX_WAIT_SECONDS}.")
        place = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
        session, position = place.session_if_named(request.session_id), None
        if request.write_token:
            token = WriteToken.decode(request.write_token)
            if session not in (None, token.session):
                raise InvalidArgument("write_token is from another session; pass only one of them.")
            session, position = token
        scope = _scope(place.workspace.key, session)
        give_up = time.monotonic() + time_to_work(request.timeout_seconds or DEFAULT_WAIT_SECONDS)
        for _ in range(GENERATIONS):
            if not (awaited := await self._open_work(scope, position)):
                break
            if not await self._outwait(scope, awaited, position, give_up):
                return pb.WaitForMemoryResponse(ready=False, failures=await self._failures(scope))
        return pb.WaitForMemoryResponse(ready=True)

    async def RetryWork(self, request: pb.RetryWorkRequest) -> pb.RetryWorkResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        retried = await SQL.retry.rows(self._pool, workspace=workspace.key)
        await nudge_relay(self._bus)
        return pb.RetryWorkResponse(retried_count=len(retried))

    async def Reindex(self, request: pb.ReindexRequest) -> pb.ReindexResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        rows = await SQL.subjects.rows(self._pool, workspace=workspace.key, kinds=INDEX_KINDS)
        for kind, subjects in rows:
            await rewind(self._pool, kind, subjects)
        await nudge_relay(self._bus)
        return pb.ReindexResponse(queued_count=sum(len(subjects) for _, subjects in rows))

    async def _open_work(self, scope: Clause, position: int | None) -> dict[tuple[str, int], int]:
        rows = await SQL.open.rows(self._pool, scope=scope, position=position)
        return {(row["kind"], row["subject"]): row["revision"] for row in rows}

    async def _outwait(
        self,
        scope: Clause,
        awaited: dict[tuple[str, int], int],
        position: int | None,
        give_up: float,
    ) -> bool:
        pause = 0.01
        while time.monotonic() < give_up:
            await self._hurry(scope)
            await asyncio.sleep(pause := min(pause * 1.3, 0.25))
            rows = await SQL.open.rows(self._pool, scope=scope, position=position)
            if all(r["done_revision"] >= awaited.get((r["kind"], r["subject"]), 0) for r in rows):
                return True
        return False

    async def _hurry(self, scope: Clause) -> None:
        if await SQL.hurry.rows(self._pool, scope=scope):
            await nudge_relay(self._bus)

    async def _failures(self, scope: Clause) -> list[pb.WorkFailure]:
        return [pb.WorkFailure(**row) for row in await SQL.failures.rows(self._pool, scope=scope)]


def _counts_in(row: Row) -> pb.WorkCounts:
    return pb.WorkCounts(**{field: count for field, count in row.items() if field != "name"})


def _scope(workspace: int, session: int | None) -> Clause:
    scope = SQL.in_workspace.clause(workspace=workspace)
    return scope if session is None else scope & SQL.on_session.clause(session=session)
