"""Requests, rewinds and deletes work, inside the caller's transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from peerage_queue.kinds import PURGE_ORDER, Waiting, WorkKind
from peerage_store.erasure.record import Erasure
from peerage_store.ledgers.usage import daily_budget
from peerage_store.statements import Clause, Connection, Executor, Statements
from peerage_store.trace_context import traces_behind

SQL = Statements(__package__, "store")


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


async def request_next_purge(db: Executor, erasure: Erasure, *, done: WorkKind) -> None:
    """Hands the erasure to the next service that has something to purge."""
    following = PURGE_ORDER[PURGE_ORDER.index(done) + 1]
    await request_work(db, [following], Subject(erasure.key, erasure.workspace))


async def resume_if_affordable(db: Executor, workspace: int) -> None:
    if not (await daily_budget(db, workspace)).used_up:
        await SQL.resume_budgeted.run(db, workspace=workspace)


async def rewind(db: Executor, kind: WorkKind, subjects: list[int] | None, cursor: int = 0) -> None:
    """Redoes work from `cursor`, for all subjects if None. A running job loses its lease."""
    await SQL.rewind.run(db, kind=kind, subjects=subjects, cursor=cursor)


async def is_open(db: Executor, kind: WorkKind, subject: int) -> bool:
    return bool(await SQL.is_open.value(db, kind=kind, subject=subject))


async def cursor_of(db: Executor, kind: WorkKind, subject: int) -> int:
    return await SQL.cursor.value(db, kind=kind, subject=subject) or 0


async def drop_work(db: Executor, target_kind: str, target: int, *, erasure: int) -> None:
    """Removes the work on an erased session, peer or workspace, and that of the erasure itself."""
    await SQL.drop.run(db, target_kind=target_kind, target=target, erasure=erasure)


async def skip_to(tx: Connection, kind: WorkKind, session: int, position: int) -> bool:
    """Moves a session's cursor forward without requesting work. Returns whether it moved."""
    return bool(await SQL.skip_to.value(tx, kind=kind, session=session, position=position))


async def drop_peer_work(db: Executor, workspace: int, peer: int) -> None:
    await SQL.drop_peer.run(db, workspace=workspace, peer=peer)
