"""Assembles the ingest service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from peerage_ingest.audit import AuditLog
from peerage_ingest.conversations.begin_turn import BeginTurnServicer
from peerage_ingest.conversations.finish_turn import FinishTurnServicer
from peerage_ingest.documents import Documents
from peerage_ingest.erasure.purge import purge_records
from peerage_ingest.erasure.receipts import Receipts
from peerage_ingest.erasure.retention import POLL_SECONDS, Retention, drop_expired_requests
from peerage_ingest.erasure.servicer import Eraser
from peerage_ingest.event_relay import relay_events
from peerage_ingest.exports.export import Exporter
from peerage_ingest.exports.restore import Restorer
from peerage_ingest.messages.append import Appender
from peerage_ingest.messages.revisions import RevisionRunner
from peerage_ingest.messages.servicer import Messages
from peerage_ingest.peers.merge import Merger
from peerage_ingest.peers.servicer import Peers
from peerage_ingest.scopes import Scopes
from peerage_ingest.sessions.clone import Cloner
from peerage_ingest.sessions.members import Members
from peerage_ingest.sessions.servicer import Sessions
from peerage_ingest.usage import Usage
from peerage_ingest.workspaces import Workspaces
from peerage_queue.dispatcher import Dispatcher
from peerage_queue.kinds import WorkKind
from peerage_queue.worker import worker
from peerage_runtime.periodic import every
from peerage_runtime.service import Resources, Service


@asynccontextmanager
async def open_service(resources: Resources) -> AsyncIterator[Service]:
    pool = resources.pool
    dispatcher = Dispatcher(pool, resources.bus, partial(relay_events, pool, resources.bus))
    revisions = RevisionRunner(pool, dispatcher.wake)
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
            Documents(revisions),
            BeginTurnServicer(revisions),
            FinishTurnServicer(revisions),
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
