"""Serves CloneSession."""

from collections.abc import Callable

from peerage.v1 import sessions_pb2 as pb
from peerage_domain.errors import NotFound
from peerage_domain.validation import new_id
from peerage_ingest.messages.append import INDEXING
from peerage_ingest.messages.servicer import find_message
from peerage_ingest.sessions.locked_session import session_from
from peerage_queue.store import Subject, request_work
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.erasure.lock import retry_after_erasure
from peerage_store.ledgers.request_ids import KeyedRequest
from peerage_store.reads.catalog import ReadBounds, ResolvedNames, locate
from peerage_store.reads.messages import MessageView
from peerage_store.statements import Connection, Pool, Row, Statements

SQL = Statements(__package__, "clone")


class Cloner:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher

    async def CloneSession(self, request: pb.CloneSessionRequest) -> pb.CloneSessionResponse:
        async def attempt() -> Row:
            resolved = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
            async with transaction(self._pool) as tx:
                return await _clone(tx, resolved, request)

        row = await retry_after_erasure(attempt)
        self._wake_dispatcher()
        return pb.CloneSessionResponse(session=session_from(row, request.workspace_id))


async def _clone(tx: Connection, resolved: ResolvedNames, request: pb.CloneSessionRequest) -> Row:
    workspace, original = await Inputs.of(resolved).lock(tx), resolved.session(request.session_id)
    through = await SQL.lock_original.value(tx, session=original)
    keyed = KeyedRequest.of(workspace, request.request_id, request)
    if earlier := await keyed.earlier_results(tx):
        if row := await SQL.by_name.row(tx, workspace=workspace.key, name=earlier[0]):
            return row
        raise NotFound("session", earlier[0], "the copy has since been deleted")
    if request.through_message_id:
        view = MessageView(ReadBounds(workspace), session=original)
        through = (await find_message(tx, view, request.through_message_id))["position"]
    row = await SQL.copy.one(tx, session=original, name=new_id(), through=through)
    await request_work(tx, INDEXING, Subject.of_session(workspace.key, row["id"]))
    await keyed.record(tx, [row["name"]])
    return row
