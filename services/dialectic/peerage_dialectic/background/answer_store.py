"""Stores background answers. One is hidden once any of its evidence is erased or retracted."""

from dataclasses import dataclass
from datetime import datetime

from peerage.v1 import dialectic_pb2 as pb
from peerage_dialectic.evidence.lines import beliefs_in, messages_in
from peerage_domain.validation import new_id
from peerage_queue.kinds import WorkKind
from peerage_queue.store import Subject, request_work
from peerage_store.statements import Clause, Connection, Executor, Row, Statements

SQL = Statements(__package__, "answer_store")

KEPT_FOR_EACH_PEER = 100


@dataclass(frozen=True, slots=True)
class QueuedQuestion:
    """A question to answer in the background, with the rows that it names."""

    request: pb.ChatRequest
    observer: int | None
    observed: int | None
    session: int | None
    standing_question: int | None = None
    since: datetime | None = None


async def enqueue(tx: Connection, workspace: int, queued: QueuedQuestion) -> str:
    public_id = new_id()
    key = await SQL.add.value(
        tx,
        public_id=public_id,
        workspace=workspace,
        question=queued.standing_question,
        request=queued.request.SerializeToString(),
        observed=queued.observed,
        peers=[peer for peer in (queued.observer, queued.observed) if peer is not None],
        session=queued.session,
        since=queued.since,
    )
    await request_work(tx, [WorkKind.ANSWER], Subject(key, workspace))
    return public_id


async def complete(tx: Connection, row: Row, answer: pb.Answer | None, error: str) -> None:
    evidence = answer.evidence if answer else ()
    await SQL.complete.run(
        tx,
        key=row["id"],
        answer=answer.SerializeToString() if answer else None,
        error=error,
        messages=list(messages_in(evidence)),
        beliefs=list(beliefs_in(evidence)),
    )
    await SQL.trim.run(
        tx, question=row["question_id"], observed=row["observed_id"], kept=KEPT_FOR_EACH_PEER
    )


async def by_public_id(db: Executor, workspace: int, public_id: str) -> Row | None:
    which = SQL.with_public_id.clause(public_id=public_id)
    return await SQL.all_of.row(db, listing=_listing(workspace, which))


async def by_key(db: Executor, workspace: int, key: int) -> Row | None:
    return await SQL.all_of.row(db, listing=_listing(workspace, SQL.with_key.clause(key=key)))


def of_question(workspace: int, question: int, observed: int | None) -> Clause:
    return _listing(workspace, SQL.of_question.clause(question=question, observed=observed))


async def awaited_peers(db: Executor, question: int) -> set[int | None]:
    return set(await SQL.awaited.column(db, question=question))


async def remove(db: Executor, key: int) -> None:
    await SQL.remove.run(db, key=key)


async def expire_operations(db: Executor) -> None:
    await SQL.expire.run(db)


async def purge(tx: Connection, workspace: int, *, whole: bool) -> None:
    await SQL.purge.run(tx, workspace=workspace, whole=whole, intact=SQL.intact.clause())


def operation_from(row: Row) -> pb.ChatOperation:
    return pb.ChatOperation(
        id=row["public_id"],
        chat=pb.ChatRequest.FromString(row["request"]),
        done=row["completed_at"] is not None,
        answer=pb.Answer.FromString(row["answer"]) if row["answer"] else None,
        error=row["error"],
        created_at=row["created_at"],
        completed_at=row["completed_at"],
        standing_question_id=row["question_name"],
    )


def _listing(workspace: int, which: Clause) -> Clause:
    return SQL.listing.clause(workspace=workspace, which=which, intact=SQL.intact.clause())
