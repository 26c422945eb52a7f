"""Moves events from Postgres to the bus, and to the webhooks that want them."""

from collections.abc import Sequence

from peerage.v1.events_pb2 import Event
from peerage_bus.bus import Bus, events_topic
from peerage_queue.store import request_delivery
from peerage_store.database import transaction
from peerage_store.erasure.record import Erasure
from peerage_store.statements import Connection, Pool, Row, Statements

SQL = Statements(__package__, "event_relay")

EVENTS_PER_PASS = 1000

_NAME_FIELDS = {
    "session": ("session_id",),
    "peer": ("observer_id", "observed_id"),
    "workspace": ("workspace_id",),
}


async def relay_events(pool: Pool, bus: Bus) -> bool:
    """Returns whether a webhook has something to deliver."""
    async with transaction(pool) as tx:
        # Their removal commits only after they have been published.
        taken = sorted(await SQL.take.rows(tx, limit=EVENTS_PER_PASS), key=lambda row: row["id"])
        receivers = await _queue_deliveries(tx, taken)
        for workspace, webhook in receivers:
            await request_delivery(tx, workspace, webhook)
        for row in taken:
            await bus.broadcast(events_topic(row["workspace_id"]), row["body"])
    return bool(receivers)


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


async def _queue_deliveries(tx: Connection, taken: Sequence[Row]) -> list[tuple[int, int]]:
    """Queues the events for the webhooks that want them. Returns (workspace, webhook) pairs."""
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
