"""The work queue. Postgres holds all of it; the bus only says which row to look at."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from opentelemetry import metrics

from peerage_queue import policy
from peerage_queue.kinds import PURGE_ORDER, Waiting, WorkKind
from peerage_store.erasures import Erasure
from peerage_store.statements import Clause, Connection, Executor, Row, Statements
from peerage_store.trace_context import note_causes, traces_behind
from peerage_store.usage import allowance_of

SQL = Statements("peerage_queue", "store")

_LATENCY = metrics.get_meter("peerage").create_histogram(
    "peerage.work.latency",
    "s",
    "From a write to its work being done. For verbatim and distill, from message to memory",
    explicit_bucket_boundaries_advisory=[
        0.05,
        0.1,
        0.25,
        0.5,
        1,
        2,
        5,
        15,
        60,
        120,
        300,
        900,
        3600,
    ],
)


class LeaseLost(Exception):
    """Another worker has the work now, or it was reset. This worker's result must not commit."""


@dataclass(frozen=True, slots=True)
class Subject:
    key: int
    workspace: int
    session: int | None = None
    peer: int | None = None

    @classmethod
    def of_session(cls, workspace: int, session: int) -> "Subject":
        return cls(session, workspace, session=session)

    @classmethod
    def of_peer(cls, workspace: int, peer: int) -> "Subject":
        return cls(peer, workspace, peer=peer)


@dataclass(frozen=True, slots=True)
class Job:
    """One worker's lease on one row of work."""

    kind: WorkKind
    subject: int
    workspace: int
    cursor: int
    revision: int
    attempts: int
    lease: UUID
    traces: list[str]
    opened_at: datetime
    claimed_at: datetime

    async def advance(self, tx: Connection, cursor: int) -> None:
        """Call it last in the transaction that stores the result: it locks out writers."""
        if not await SQL.advance.value(tx, **self._identity(), cursor=cursor):
            raise LeaseLost

    async def note_later_causes(self, db: Executor) -> None:
        """Call it after reading the inputs, which may hold writes that came after the claim."""
        if self.traces:
            note_causes(await SQL.traces.value(db, kind=self.kind, subject=self.subject) or [])

    async def renew(self, db: Executor, lease: timedelta) -> bool:
        return bool(await SQL.renew.value(db, **self._identity(), period=lease))

    async def finish(self, db: Executor, *, more: bool) -> None:
        """`more` says that the step left some of the work that it was asked for."""
        await SQL.finish.run(
            db,
            **self._identity(),
            revision=self.revision,
            claimed_at=self.claimed_at,
            traces=self.traces,
            more=more,
            longest_rest=policy.longest_rest(self.kind),
        )
        if not more:
            _LATENCY.record(
                (datetime.now(UTC) - self.opened_at).total_seconds(), {"kind": self.kind.value}
            )

    async def fail(self, db: Executor, cause: str, backoff: timedelta) -> None:
        await SQL.fail.run(db, **self._identity(), cause=cause, backoff=backoff)

    async def set_aside(
        self, db: Executor, waiting: Waiting | None, delay: timedelta | None
    ) -> None:
        await SQL.set_aside.run(
            db, **self._identity(), waiting=waiting, delay=delay, revision=self.revision
        )

    def _identity(self) -> dict[str, object]:
        return {"kind": self.kind, "subject": self.subject, "lease": self.lease}


async def request_work(
    db: Executor,
    kinds: Sequence[WorkKind],
    subject: Subject,
    *,
    delay: timedelta = timedelta(0),
    postpone: bool = False,
    waiting: Waiting | None = None,
) -> None:
    await SQL.request.run(
        db,
        kinds=kinds,
        subject=subject.key,
        workspace=subject.workspace,
        session=subject.session,
        peer=subject.peer,
        delay=delay,
        postpone=postpone,
        waiting=waiting,
        traces=traces_behind(),
    )


def session_request(kinds: Sequence[WorkKind], workspace: int, session: int) -> Clause:
    """`request_work` as an SQL expression, for a write that must stay one statement."""
    return SQL.session_request.clause(
        kinds=kinds, workspace=workspace, session=session, traces=traces_behind()
    )


async def request_delivery(tx: Connection, workspace: int, webhook: int) -> None:
    # As scheduled work it is not pending, so a receiver that is down holds up no wait for memory.
    await request_work(
        tx, [WorkKind.DELIVER_WEBHOOK], Subject(webhook, workspace), waiting=Waiting.SCHEDULE
    )


async def pass_on(db: Executor, erasure: Erasure, *, done: WorkKind) -> None:
    """Hands the erasure to the next service that has something to purge."""
    following = PURGE_ORDER[PURGE_ORDER.index(done) + 1]
    await request_work(db, [following], Subject(erasure.key, erasure.workspace))


async def claim(db: Executor, kind: WorkKind, subject: int, lease: timedelta) -> Job | None:
    """None if the work is not due or is taken, as after a redelivery."""
    row = await SQL.claim.row(db, kind=kind, subject=subject, period=lease)
    return Job(kind, subject, *row) if row else None


async def take_due(db: Executor, *, share: int, overdue: timedelta) -> list[Row]:
    """Marks due work as published, with at most `share` queued for each workspace and kind."""
    return await SQL.take_due.rows(db, share=share, overdue=overdue)


async def resume(db: Executor, waiting: Waiting) -> None:
    await SQL.resume.run(db, waiting=waiting)


async def resume_if_affordable(db: Executor, workspace: int) -> None:
    if not (await allowance_of(db, workspace)).used_up:
        await SQL.resume_budgeted.run(db, workspace=workspace)


async def rewind(db: Executor, kind: WorkKind, subjects: list[int] | None, cursor: int = 0) -> None:
    """Has work done again from `cursor`, on all subjects if None. A running worker is shut out."""
    await SQL.rewind.run(db, kind=kind, subjects=subjects, cursor=cursor)


async def cursor_of(db: Executor, kind: WorkKind, subject: int) -> int:
    return await SQL.cursor.value(db, kind=kind, subject=subject) or 0


async def drop_work(db: Executor, target_kind: str, target: int, *, erasure: int) -> None:
    """Removes the work on an erased session, peer or workspace, and that of the erasure itself."""
    await SQL.drop.run(db, target_kind=target_kind, target=target, erasure=erasure)


async def skip_to(tx: Connection, kind: WorkKind, session: int, position: int) -> bool:
    """Counts a session as read this far, and asks for no work. False if it already was."""
    return bool(await SQL.skip_to.value(tx, kind=kind, session=session, position=position))


async def drop_peer_work(db: Executor, workspace: int, peer: int) -> None:
    await SQL.drop_peer.run(db, workspace=workspace, peer=peer)
