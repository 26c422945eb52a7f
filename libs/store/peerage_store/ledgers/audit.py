"""The audit log: who changed or erased memory. An entry commits with the change it tells of."""

from collections.abc import Sequence
from enum import StrEnum

from peerage_store.statements import Clause, Connection, Executor, Row, Statements

SQL = Statements(__package__, "audit")


class Action(StrEnum):
    ASSERT = "assert"
    CORRECT = "correct"
    PIN = "pin"
    UNPIN = "unpin"
    RETRACT = "retract"
    RESTORE = "restore"
    UNDO = "undo"
    REDERIVE = "rederive"
    MERGE_PEERS = "merge_peers"
    FORGET = "forget"
    DELETE = "delete"


async def audit(
    tx: Connection,
    workspace: int,
    actor: str,
    action: Action,
    *,
    ids: Sequence[str] = (),
    peer: int | None = None,
    session: int | None = None,
) -> None:
    await SQL.record.run(
        tx, workspace=workspace, actor=actor, action=action, ids=ids, peer=peer, session=session
    )


def audit_listing(workspace: int, *, action: str, actor: str, peer: int | None) -> Clause:
    return SQL.listing.clause(workspace=workspace, action=action, actor=actor, peer=peer)


async def entries_concerning(db: Executor, public_id: str, limit: int) -> list[Row]:
    return await SQL.concerning.rows(db, id=public_id, limit=limit)
