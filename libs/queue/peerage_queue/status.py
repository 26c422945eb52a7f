"""Reports what the queue holds for a workspace, and waits until that work is done."""

import asyncio
import time
from collections.abc import Sequence

from peerage.v1 import queue_pb2 as pb
from peerage_bus.bus import Bus
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_queue.kinds import WorkKind
from peerage_queue.model_heartbeats import can_wake, wake_for_model
from peerage_queue.set_aside import newest_set_aside
from peerage_store.statements import Clause, Executor, Pool, Row, Statements

SQL = Statements(__package__, "status")

# Work creates more work: excerpts lead to extraction, and that to indexing. A wait follows only
# this many generations, so that a session that is still being written cannot hold it for ever.
GENERATIONS = 8


class WorkspaceQueue:
    """One workspace's work, or the part of it that concerns a session or some peers."""

    def __init__(
        self,
        pool: Pool,
        bus: Bus,
        workspace: int,
        session: int | None = None,
        peers: Sequence[int] = (),
    ) -> None:
        self._pool = pool
        self._bus = bus
        self._scope = _scope(workspace, session, peers)

    async def status(self) -> pb.GetQueueStatusResponse:
        total, *sessions = await SQL.counts.rows(self._pool, scope=self._scope, can_wake=can_wake())
        set_aside, count = await newest_set_aside(self._pool, self._scope)
        return pb.GetQueueStatusResponse(
            set_aside=set_aside,
            set_aside_count=count,
            counts=_counts_in(total),
            sessions={row["name"]: _counts_in(row) for row in sessions},
            failures=await self.failures() if total["failing"] else [],
        )

    async def failures(self) -> list[pb.WorkFailure]:
        rows = await SQL.failures.rows(self._pool, scope=self._scope)
        return [pb.WorkFailure(**row) for row in rows]

    async def hurry(self) -> None:
        """Starts work that is resting, in a quiet period, or parked for a model that is there."""
        woken = await wake_for_model(self._pool, self._scope)
        if await SQL.hurry.rows(self._pool, scope=self._scope) or woken:
            await nudge_dispatcher(self._bus)

    async def retry(self) -> int:
        retried = await SQL.retry.rows(self._pool, scope=self._scope)
        await nudge_dispatcher(self._bus)
        return len(retried)

    async def wait(self, position: int | None, seconds: float) -> bool:
        """Returns whether the work that is open now, up to `position`, was done in time."""
        give_up = time.monotonic() + seconds
        for _ in range(GENERATIONS):
            rows = await self._open(position)
            if not (awaited := {(row["kind"], row["subject"]): row["revision"] for row in rows}):
                break
            if not await self._outwait(awaited, position, give_up):
                return False
        return True

    async def _open(self, position: int | None) -> list[Row]:
        return await SQL.open.rows(
            self._pool, scope=self._scope, position=position, can_wake=can_wake()
        )

    async def _outwait(
        self, awaited: dict[tuple[str, int], int], position: int | None, give_up: float
    ) -> bool:
        pause = 0.01
        while time.monotonic() < give_up:
            await self.hurry()
            await asyncio.sleep(pause := min(pause * 1.3, 0.25))
            rows = await self._open(position)
            if all(r["done_revision"] >= awaited.get((r["kind"], r["subject"]), 0) for r in rows):
                return True
        return False


async def subjects_by_kind(
    db: Executor, workspace: int, kinds: Sequence[WorkKind]
) -> dict[WorkKind, list[int]]:
    rows = await SQL.subjects.rows(db, workspace=workspace, kinds=kinds)
    return {WorkKind(kind): subjects for kind, subjects in rows}


async def backlog(db: Executor) -> list[Row]:
    """The open work of the whole installation, by kind."""
    return await SQL.backlog.rows(db)


def _counts_in(row: Row) -> pb.WorkCounts:
    return pb.WorkCounts(**{field: count for field, count in row.items() if field != "name"})


def _scope(workspace: int, session: int | None, peers: Sequence[int]) -> Clause:
    scope = SQL.in_workspace.clause(workspace=workspace)
    if session is not None:
        scope &= SQL.on_session.clause(session=session)
    return scope & SQL.on_peers.clause(peers=peers) if peers else scope
