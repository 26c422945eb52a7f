"""The outbox of events. An event is stored in the transaction that makes the change."""

from collections.abc import Iterable
from datetime import UTC, datetime

from peerage.v1.events_pb2 import Event
from peerage_store.erasure.record import Erasure
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "events")

_NAME_FIELDS = {
    "session": ("session_id",),
    "peer": ("observer_id", "observed_id"),
    "workspace": ("workspace_id",),
}


async def emit(tx: Connection, workspace: int, events: Iterable[Event]) -> None:
    bodies = []
    for event in events:
        event.happened_at.FromDatetime(datetime.now(UTC))
        bodies.append(event.SerializeToString())
    if bodies:
        await SQL.emit.run(tx, workspace=workspace, bodies=bodies)


async def take_events(tx: Connection, limit: int) -> list[Row]:
    """Removes the oldest events. Commit only after publishing them."""
    return sorted(await SQL.take.rows(tx, limit=limit), key=lambda row: row["id"])


async def drop_unsent_events(tx: Connection, erasure: Erasure) -> None:
    """Deletes the events that name the erasure's target."""
    rows = await SQL.containing_name.rows(
        tx, workspace=erasure.workspace, kind=erasure.target_kind, target=erasure.target
    )
    naming = [
        row["id"]
        for row in rows
        for field in _NAME_FIELDS[erasure.target_kind]
        if getattr(Event.FromString(row["body"]), field) == row["name"]
    ]
    await SQL.delete.run(tx, ids=naming)
