"""The outbox of events: each commits with the change that it tells of."""

from collections.abc import Iterable
from datetime import UTC, datetime

from peerage.v1.events_pb2 import Event
from peerage_store.statements import Connection, Row, Statements

SQL = Statements("peerage_store", "events")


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
