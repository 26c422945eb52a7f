"""Moves events from Postgres to the bus, and to the webhooks that want them."""

from collections.abc import Sequence

from peerage.v1.events_pb2 import Event
from peerage_bus.bus import Bus, events_topic
from peerage_queue.store import request_delivery
from peerage_store.database import transaction
from peerage_store.ledgers.events import take_events
from peerage_store.statements import Connection, Pool, Row, Statements

SQL = Statements(__package__, "event_relay")

EVENTS_PER_PASS = 1000


async def relay_events(pool: Pool, bus: Bus) -> bool:
    """Returns whether a webhook has something to deliver."""
    async with transaction(pool) as tx:
        taken = await take_events(tx, EVENTS_PER_PASS)
        receivers = await _queue_deliveries(tx, taken)
        for workspace, webhook in receivers:
            await request_delivery(tx, workspace, webhook)
        for row in taken:
            await bus.broadcast(events_topic(row["workspace_id"]), row["body"])
    return bool(receivers)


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
