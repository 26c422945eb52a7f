"""Stores the items that work skips because they always make it fail."""

from collections.abc import Sequence
from dataclasses import dataclass

from peerage.v1 import queue_pb2 as pb
from peerage_queue import policy
from peerage_queue.item_filter import Item
from peerage_queue.kinds import WorkKind
from peerage_store.statements import Clause, Connection, Executor, Statements

SQL = Statements(__package__, "set_aside")


@dataclass(frozen=True, slots=True)
class ReleasedItem:
    """An item that is no longer set aside. Only a message has a session and a position."""

    kind: WorkKind
    item: Item
    public_id: str
    peer: int
    session: int
    position: int


async def set_aside(tx: Connection, kind: WorkKind, item: Item, cause: str) -> None:
    await SQL.add.run(tx, kind=kind, type=item.type, key=item.key, cause=cause)


async def items_to_skip(db: Executor, workspace: int, kind: WorkKind) -> list[Item]:
    calls_model = kind in policy.CALL_A_MODEL
    rows = await SQL.to_skip.rows(db, workspace=workspace, kind=kind, calls_model=calls_model)
    return [Item(*row) for row in rows]


async def newest_set_aside(db: Executor, scope: Clause) -> tuple[list[pb.SetAsideItem], int]:
    """Returns the newest items, and the total number of items."""
    rows = await SQL.listing.rows(db, visible=SQL.visible.clause(), scope=scope)
    items = [pb.SetAsideItem(**{k: v for k, v in row.items() if k != "total"}) for row in rows]
    return items, rows[0]["total"] if rows else 0


async def release(tx: Connection, workspace: int, ids: Sequence[str] | None) -> list[ReleasedItem]:
    """Releases these items, or all if `ids` is None. Request their work again in the same `tx`."""
    rows = await SQL.release.rows(
        tx, visible=SQL.visible.clause(), workspace=workspace, all=ids is None, ids=ids or []
    )
    return [
        ReleasedItem(
            WorkKind(kind),
            Item.message(message) if message else Item.conclusion(conclusion),
            public_id,
            peer,
            session or 0,
            position or 0,
        )
        for kind, message, conclusion, session, position, peer, public_id in rows
    ]


async def release_kind(tx: Connection, kind: WorkKind) -> None:
    """Releases the items of one kind in every workspace, before all such work is redone."""
    await SQL.release_kind.run(tx, kind=kind)
