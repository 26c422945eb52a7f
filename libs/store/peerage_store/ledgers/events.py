"""The outbox of events: each commits with the change that it tells of."""

from collections.abc import Iterable, Sequence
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
    """Those that name the erasure's target."""
    rows = await SQL.naming.rows(
        tx, workspace=erasure.workspace, kind=erasure.target_kind, target=erasure.target
    )
    naming = [
        row["id"]
        for row in rows
        for field in _NAME_FIELDS[erasure.target_kind]
        if getattr(Event.FromString(row["body"]), field) == row["name"]
    ]
    await SQL.delete.run(tx, ids=naming)


async def queue_deliveries(tx: Connection, taken: Sequence[Row]) -> list[tuple[int, int]]:
    """Hands events from `take_events` to the webhooks that want them, as (workspace, webhook)."""
    receivers: list[tuple[int, int]] = []
    workspaces = list({row["workspace_id"] for row in taken})
    hooked = await SQL.hooked_workspaces.column(tx, workspaces=workspaces) if taken else []
    for workspace in sorted(hooked):
        bodies = [row["body"] for row in taken if row["workspace_id"] == workspace]
        events = [Event.FromString(body) for body in bodies]
        webhooks = await SQL.queue_deliveries.column(
            tx,
            workspace=workspace,
            bodies=bodies,
            types=[event.type for event in events],
            sessions=[event.session_id for event in events],
            observers=[event.observer_id for event in events],
            observeds=[event.observed_id for event in events],
        )
        receivers += [(workspace, webhook) for webhook in webhooks]
    return receivers
