"""Stores standing questions, and starts the operations for each run of one."""

from datetime import datetime

from peerage.v1.dialectic_pb2 import ChatRequest
from peerage.v1.standing_questions_pb2 import StandingQuestion
from peerage_dialectic.background import answer_store
from peerage_dialectic.question import Question, observed_in
from peerage_domain.errors import LimitExceeded, NotFound
from peerage_domain.validation import check_id
from peerage_store.reads.catalog import ResolvedNames, Workspace, locate
from peerage_store.reads.filters import Resource, compile_filter
from peerage_store.statements import Clause, Connection, Executor, Row, Statements

SQL = Statements(__package__, "question_store")

MAX_QUESTIONS = 100


async def put(
    tx: Connection, definition: StandingQuestion, asked: Question, next_run_at: datetime | None
) -> Row:
    workspace = asked.workspace.key
    # An old question about an erased peer is deleted first, or the new one would inherit its
    # answers.
    await SQL.purge.run(tx, workspace=workspace, whole=False, erased=SQL.erased.clause())
    row = await SQL.put.one(
        tx,
        workspace=workspace,
        name=definition.id,
        definition=definition.SerializeToString(deterministic=True),
        peers=asked.peers,
        session=asked.session,
        next_run_at=next_run_at,
    )
    if await SQL.count.value(tx, workspace=workspace) > MAX_QUESTIONS:
        raise LimitExceeded(f"The workspace has {MAX_QUESTIONS} standing questions; delete one.")
    return row


def listing(workspace: int) -> Clause:
    return SQL.listing.clause(workspace=workspace, erased=SQL.erased.clause())


async def named(db: Executor, workspace: int, name: str) -> Row:
    row = await SQL.named.row(db, listing=listing(workspace), name=check_id("question_id", name))
    if row is None:
        raise NotFound("standing question", name)
    return row


async def lock(tx: Connection, key: int) -> Row | None:
    """The row, with the database's time as `now`. Runs of one question wait for each other."""
    return await SQL.lock.row(tx, key=key, erased=SQL.erased.clause())


async def remove(db: Executor, key: int) -> None:
    await SQL.remove.run(db, key=key)


async def run(
    tx: Connection, workspace: Workspace, row: Row, next_run_at: datetime | None
) -> list[str]:
    """Starts an operation for each peer that is not still waiting for its last answer."""
    definition = StandingQuestion.FromString(row["definition"])
    chat = definition.chat
    resolved = await _resolve_names(tx, workspace, chat)
    observer, session = resolved.peers.get(chat.observer_id), resolved.sessions.get(chat.session_id)
    awaited = await answer_store.awaited_peers(tx, row["id"])
    started = []
    for observed, name in await _subjects(tx, resolved, definition):
        if observed in awaited:
            continue
        request = ChatRequest()
        request.CopyFrom(chat)
        request.observed_id = name
        if definition.peer_filter_json and not chat.observer_id:
            request.observer_id = name
        queued = answer_store.QueuedQuestion(
            request, observer, observed, session, row["id"], row["last_run_at"]
        )
        started.append(await answer_store.enqueue(tx, workspace.key, queued))
    await SQL.mark_run.run(tx, key=row["id"], next_run_at=next_run_at)
    return started


async def purge(tx: Connection, key: int, workspace: Workspace | None) -> None:
    """`workspace` is None when it is being erased itself."""
    await SQL.purge.run(tx, workspace=key, whole=workspace is None, erased=SQL.erased.clause())
    if workspace is None:
        return
    # A question about a peer that was merged into the erased one is known only by its name.
    for row in await SQL.all.rows(tx, listing=listing(key)):
        chat = StandingQuestion.FromString(row["definition"]).chat
        known = (await _resolve_names(tx, workspace, chat)).peers
        if any(name and name not in known for name in (chat.observer_id, chat.observed_id)):
            await remove(tx, row["id"])


def peer_filter(definition: StandingQuestion, workspace: Workspace) -> Clause:
    return compile_filter(Resource.PEER, definition.peer_filter_json, workspace.name)


def question_from(row: Row) -> StandingQuestion:
    question = StandingQuestion(
        next_run_at=row["next_run_at"], last_run_at=row["last_run_at"], created_at=row["created_at"]
    )
    question.MergeFromString(row["definition"])
    return question


async def _resolve_names(db: Executor, workspace: Workspace, chat: ChatRequest) -> ResolvedNames:
    peers = chat.observer_id, chat.observed_id
    return await locate(db, workspace.name, sessions=[chat.session_id], peers=peers)


async def _subjects(
    db: Executor, resolved: ResolvedNames, definition: StandingQuestion
) -> list[tuple[int | None, str]]:
    if not definition.peer_filter_json:
        name = observed_in(definition.chat)
        return [(resolved.peers.get(name), name)]
    matching = peer_filter(definition, resolved.workspace)
    rows = await SQL.matching_peers.rows(db, workspace=resolved.workspace.key, filter=matching)
    return [(row["id"], row["name"]) for row in rows]
