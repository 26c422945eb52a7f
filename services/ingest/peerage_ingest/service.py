"""Assembles the ingest service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from peerage_domain.work import WorkKind
from peerage_ingest.appending import Appender
from peerage_ingest.audit import AuditLog
from peerage_ingest.cloning import Cloner
from peerage_ingest.erasing import Eraser
from peerage_ingest.exporting import Exporter
from peerage_ingest.members import Members
from peerage_ingest.merging import Merger
from peerage_ingest.messages import Messages
from peerage_ingest.peers import Peers
from peerage_ingest.purging import purge_records
from peerage_ingest.relay import Relay
from peerage_ingest.restoring import Restorer
from peerage_ingest.retention import POLL_SECONDS, Retention
from peerage_ingest.scopes import Scopes
from peerage_ingest.sessions import Sessions
from peerage_ingest.usage import Usage
from peerage_ingest.workspaces import Workspaces
from peerage_runtime.service import Resources, Service
from peerage_runtime.workers import every, worker
from peerage_store.requests import drop_expired_requests


@asynccontextmanager
async def open_service(resources: Resources) -> AsyncIterator[Service]:
    pool = resources.pool
    relay = Relay(pool, resources.bus)
    yield Service(
        servicers=[
            Workspaces(pool),
            Peers(pool),
            Merger(pool, relay.wake),
            Sessions(pool),
            Members(pool),
            Scopes(pool),
            Cloner(pool, relay.wake),
            Appender(pool, relay.wake, resources.traffic),
            Messages(pool),
            Usage(pool),
            AuditLog(pool),
            Eraser(pool, relay.wake),
            Exporter(pool),
            Restorer(pool, relay.wake),
        ],
        loops=[
            relay.run,
            relay.listen,
            worker(resources, WorkKind.PURGE_RECORDS, partial(purge_records, pool)),
            every(POLL_SECONDS, Retention(pool, relay.wake).enforce),
            every(3600, partial(drop_expired_requests, pool)),
        ],
    )
