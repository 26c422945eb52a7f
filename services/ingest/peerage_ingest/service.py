"""Assembles the ingest service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from peerage_ingest.appending import Appender
from peerage_ingest.audit import AuditLog
from peerage_ingest.cloning import Cloner
from peerage_ingest.conversations.begin_turn import TurnBeginner
from peerage_ingest.conversations.finish_turn import TurnFinisher
from peerage_ingest.documents import Documents
from peerage_ingest.erasing import Eraser
from peerage_ingest.exporting import Exporter
from peerage_ingest.members import Members
from peerage_ingest.merging import Merger
from peerage_ingest.messages import Messages
from peerage_ingest.peers import Peers
from peerage_ingest.purging import purge_records
from peerage_ingest.receipts import Receipts
from peerage_ingest.relay import relay_events
from peerage_ingest.restoring import Restorer
from peerage_ingest.retention import POLL_SECONDS, Retention
from peerage_ingest.revisions import Reviser
from peerage_ingest.scopes import Scopes
from peerage_ingest.sessions import Sessions
from peerage_ingest.usage import Usage
from peerage_ingest.workspaces import Workspaces
from peerage_queue.dispatcher import Dispatcher
from peerage_queue.kinds import WorkKind
from peerage_queue.worker import worker
from peerage_runtime.periodic import every
from peerage_runtime.service import Resources, Service
from peerage_store.requests import drop_expired_requests


@asynccontextmanager
async def open_service(resources: Resources) -> AsyncIterator[Service]:
    pool = resources.pool
    dispatcher = Dispatcher(pool, resources.bus, partial(relay_events, pool, resources.bus))
    reviser = Reviser(pool, dispatcher.wake)
    yield Service(
        servicers=[
            Workspaces(pool),
            Peers(pool),
            Merger(pool, dispatcher.wake),
            Sessions(pool),
            Members(pool),
            Scopes(pool),
            Cloner(pool, dispatcher.wake),
            Appender(pool, dispatcher.wake),
            Messages(pool),
            Documents(reviser),
            TurnBeginner(reviser),
            TurnFinisher(reviser),
            Usage(pool, resources.settings),
            AuditLog(pool),
            Eraser(pool, dispatcher.wake),
            Receipts(pool),
            Exporter(pool),
            Restorer(pool, dispatcher.wake),
        ],
        loops=[
            dispatcher.run,
            dispatcher.listen,
            worker(resources, WorkKind.PURGE_RECORDS, partial(purge_records, pool)),
            every(POLL_SECONDS, Retention(pool, dispatcher.wake).enforce),
            every(3600, partial(drop_expired_requests, pool)),
        ],
    )
