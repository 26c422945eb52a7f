"""The outbox of events. An event is stored in the transaction that makes the change."""

from collections.abc import Iterable
from datetime import UTC, datetime

from peerage.v1.events_pb2 import Event
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "events")


async def emit(tx: Connection, workspace: int, events: Iterable[Event]) -> None:
    bodies = []
    for event in events:
        event.happened_at.FromDatetime(datetime.now(UTC))
        bodies.append(event.SerializeToString())
    if bodies:
        await SQL.emit.run(tx, workspace=workspace, bodies=bodies)
