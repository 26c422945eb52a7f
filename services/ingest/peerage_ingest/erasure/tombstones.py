"""The first step of an erasure: marks its target with a tombstone, which hides it from reads."""

import hashlib
from dataclasses import dataclass

from peerage_domain.errors import PeerageError
from peerage_domain.validation import new_id
from peerage_ingest.document_pieces import passages_of
from peerage_queue.kinds import WorkKind
from peerage_queue.store import Subject, request_work
from peerage_store.erasure.lock import exclude_writers
from peerage_store.ledgers.audit import Action, audit
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.catalog import ReadBounds, Workspace
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "tombstones")

# The actor of an erasure that the retention period caused.
RETENTION = "retention"


class AlreadyGone(PeerageError):
    status = reason = "NOT_FOUND"

    def __init__(self, kind: str) -> None:
        super().__init__(f"Another call has just erased or merged this {kind}; check the id.")


@dataclass(frozen=True, slots=True)
class Target:
    """One session, peer or workspace, or any number of messages."""

    workspace: Workspace
    kind: str
    keys: list[int]
    # Also erase users' corrections of the erased conclusions.
    with_corrections: bool = False
    # The session's or peer's name, if the receipt may keep it.
    name: str = ""


async def begin_erasure(
    tx: Connection, target: Target, actor: str, *, for_good: bool, request: bytes | None = None
) -> Row:
    """Hides the target and queues its purge.

    `for_good` also erases the messages' clones, and stops a replay from storing them again.
    """
    workspace = target.workspace.key
    erasure = await insert_erasure(tx, target, actor, for_good=for_good, request=request)
    # These steps take longer for a larger target, so they run before the lock is taken.
    await keep_fingerprints(tx, erasure["id"], target.keys if target.kind == "message" else [])
    # A clone that is being made must be finished, so that its copies are marked too.
    await exclude_writers(tx, workspace)
    corrected = await corrected_beliefs(tx, workspace) if target.with_corrections else []
    await mark(tx, target, erasure)
    await take_corrections(tx, erasure, corrected)
    await raise_epoch(tx, workspace)
    action = Action.FORGET if for_good else Action.DELETE
    await audit(tx, workspace, actor, action, ids=[erasure["public_id"]])
    await request_work(tx, [WorkKind.PURGE_MEMORY], Subject(erasure["id"], workspace))
    return erasure


async def insert_erasure(
    tx: Connection, target: Target, actor: str, *, for_good: bool, request: bytes | None = None
) -> Row:
    is_one_message = target.kind == "message" and len(target.keys) == 1 and actor != RETENTION
    held = 0
    if target.kind == "peer":
        held = await SQL.count.value(tx, listing=held_about_others(target).listing())
    return await SQL.open.one(
        tx,
        public_id=new_id(),
        workspace=target.workspace.key,
        digest=digest_of(target.workspace.name),
        kind=target.kind,
        target=target.keys[0],
        for_good=for_good,
        actor=actor,
        request=request,
        held=held,
        name=target.name or None,
        message=target.keys[0] if is_one_message else None,
    )


def held_about_others(peer: Target) -> BeliefView:
    return BeliefView(ReadBounds(peer.workspace), peer.keys[0], filter=SQL.about_others.clause())


async def mark(tx: Connection, target: Target, erasure: Row) -> None:
    statement = getattr(SQL, f"mark_{target.kind}")
    if not await statement.rows(tx, erasure=erasure["id"], targets=target.keys):
        raise AlreadyGone(target.kind)
    if erasure["for_good"] and target.kind in ("message", "session"):
        await SQL.mark_copies.run(tx, erasure=erasure["id"])
        if target.kind == "message" and erasure["actor"] != RETENTION:
            await _keep_resent_fingerprints(tx, erasure["id"])


async def _keep_resent_fingerprints(tx: Connection, erasure: int) -> None:
    pieces = await SQL.erased_pieces.rows(tx, erasure=erasure)
    found = [(row["session_id"], text) for row in pieces for text in passages_of(row["content"])]
    sessions, passages = [session for session, _ in found], [text for _, text in found]
    await SQL.keep_resent_fingerprints.run(
        tx, erasure=erasure, sessions=sessions, passages=passages
    )


async def corrected_beliefs(tx: Connection, workspace: int) -> list[int]:
    """Call it before `mark`, so that beliefs which an earlier erasure covers are left out."""
    return await SQL.corrected.column(tx, workspace=workspace)


async def take_corrections(tx: Connection, erasure: Row, corrected: list[int]) -> list[str]:
    """Adds the corrections to the erasure and returns their ids. Call it after `mark`."""
    taken: list[str] = []
    # Each round can bring down a correction, or an inference from one, that was itself corrected.
    while corrected and (
        found := await SQL.take_corrections.column(tx, erasure=erasure["id"], corrected=corrected)
    ):
        taken += found
    return taken


async def keep_fingerprints(tx: Connection, erasure: int, unmarked: list[int]) -> None:
    await SQL.keep_fingerprints.run(tx, erasure=erasure, unmarked=unmarked)


async def raise_epoch(tx: Connection, workspace: int) -> None:
    """Makes all running work check its inputs again. Call it under `exclude_writers`."""
    await SQL.raise_epoch.run(tx, workspace=workspace)


def digest_of(workspace: str) -> bytes:
    return hashlib.sha256(workspace.encode()).digest()
