"""Moves events from Postgres to the bus, and to the webhooks that want them."""

from peerage_bus.bus import Bus, events_topic
from peerage_queue.store import request_delivery
from peerage_store.database import transaction
from peerage_store.ledgers.events import queue_deliveries, take_events
from peerage_store.statements import Pool

EVENTS_PER_PASS = 1000


async def relay_events(pool: Pool, bus: Bus) -> bool:
    """Returns whether a webhook has something to deliver."""
    async with transaction(pool) as tx:
        taken = await take_events(tx, EVENTS_PER_PASS)
        receivers = await queue_deliveries(tx, taken)
        for workspace, webhook in receivers:
            await request_delivery(tx, workspace, webhook)
        for row in taken:
            await bus.broadcast(events_topic(row["workspace_id"]), row["body"])
    return bool(receivers)
