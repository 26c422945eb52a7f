"""The audit log, which records who changed or erased memory."""

from collections.abc import Sequence
from enum import StrEnum

from peerage_store.statements import Connection, Statements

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
    """Writes an entry in the transaction that makes the change."""
    await SQL.record.run(
        tx, workspace=workspace, actor=actor, action=action, ids=ids, peer=peer, session=session
    )
