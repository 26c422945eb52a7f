"""Sends each webhook's deliveries. A delivery backs off by itself, so none blocks the rest."""

import time
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING

from peerage.v1.events_pb2 import Event
from peerage_gateway.webhooks.payloads import body_of, signatures
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.outcomes import Done, Outcome, Parked
from peerage_queue.worker import worker
from peerage_runtime.periodic import Loop, every
from peerage_runtime.service import Resources
from peerage_store.statements import Row, Statements

if TYPE_CHECKING:
    from peerage_gateway.webhooks.sender import WebhookSender

SQL = Statements(__package__, "worker")

CONCURRENCY = 16
# After this long, a busy or slow webhook lets the others have a turn.
STEP_SECONDS = 2
MAX_BACKOFF_SECONDS = 3600
GIVE_UP_AFTER = timedelta(hours=24)
KEEP_FOR = timedelta(days=3)
# Parking work overrides a request that came during the run, so it is never for long.
LONGEST_SLEEP = timedelta(seconds=5)


def delivery_loops(resources: Resources) -> list[Loop]:
    return [
        worker(resources, WorkKind.DELIVER_WEBHOOK, _DeliveryWorker(resources).step, CONCURRENCY),
        every(3600, partial(SQL.drop_old.run, resources.pool, age=KEEP_FOR)),
    ]


class _DeliveryWorker:
    def __init__(self, resources: Resources) -> None:
        self._pool = resources.pool
        self._settings = resources.settings

    async def step(self, job: Job) -> Outcome:
        deadline = time.monotonic() + STEP_SECONDS
        # One at a time, so that an erasure or a removed webhook counts from the next POST on.
        while delivery := await SQL.next_open.row(self._pool, webhook=job.subject):
            if delivery["wait"] > timedelta(0) or time.monotonic() > deadline:
                return Parked(Waiting.SCHEDULE, min(delivery["wait"], LONGEST_SLEEP))
            await self._attempt(delivery)
        return Done()

    async def _attempt(self, delivery: Row) -> None:
        from peerage_gateway.webhooks.sender import Undelivered

        body = body_of(Event.FromString(delivery["event"]))
        headers = {"Content-Type": "application/json", "User-Agent": "Peerage"} | signatures(
            body,
            delivery_id=str(delivery["public_id"]),
            sent_at=int(time.time()),
            secret=delivery["secret"],
            server_secret=self._settings.webhook_secret.get_secret_value(),
        )
        try:
            await self._sender.post(delivery["url"], body, headers)
        except Undelivered as problem:
            backoff = min(2 ** min(delivery["attempts"], 20), MAX_BACKOFF_SECONDS)
            await SQL.failed.run(
                self._pool,
                delivery=delivery["id"],
                cause=str(problem),
                backoff=timedelta(seconds=backoff),
                give_up_after=GIVE_UP_AFTER,
            )
        else:
            await SQL.delivered.run(self._pool, delivery=delivery["id"])

    @cached_property
    def _sender(self) -> "WebhookSender":
        """Most servers have no webhook, and need neither an HTTP client nor certificates."""
        from peerage_gateway.webhooks.sender import WebhookSender

        return WebhookSender(allow_private=self._settings.webhook_allow_private)
