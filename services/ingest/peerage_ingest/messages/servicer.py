"""Serves the RPCs that read messages and change their metadata."""

from dataclasses import replace

from peerage.v1 import messages_pb2 as pb
from peerage_domain.errors import NotFound
from peerage_domain.validation import optional_moment
from peerage_ingest.messages.metadata_secrets import mask_metadata
from peerage_ingest.workspaces import optional_metadata
from peerage_runtime.offload import offload
from peerage_runtime.request_filters import filter_in
from peerage_store.pages import page_of
from peerage_store.reads.catalog import ReadBounds, locate
from peerage_store.reads.filters import Resource
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.statements import Clause, Executor, Pool, Row, Statements

SQL = Statements(__package__, "servicer")


class Messages:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def GetMessage(self, request: pb.GetMessageRequest) -> pb.GetMessageResponse:
        view = await self._view(request.workspace_id, request.session_id, request.witness_id)
        row = await find_message(self._pool, view, request.message_id)
        return pb.GetMessageResponse(message=message_from(row, request.workspace_id))

    async def ListMessages(self, request: pb.ListMessagesRequest) -> pb.ListMessagesResponse:
        where = await filter_in(request, Resource.MESSAGE)
        view = await self._view(request.workspace_id, request.session_id, request.witness_id, where)
        then = replace(view.bounds, as_of=optional_moment(request, "as_of"))
        view = replace(view, bounds=then)
        rows, page = await page_of(self._pool, view.listing(), request.page, key="position")
        messages = [message_from(row, request.workspace_id) for row in rows]
        return pb.ListMessagesResponse(messages=messages, page=page)

    async def UpdateMessage(self, request: pb.UpdateMessageRequest) -> pb.UpdateMessageResponse:
        metadata = optional_metadata(request)
        view = await self._view(request.workspace_id, request.session_id, "")
        row = await find_message(self._pool, view, request.message_id)
        message = message_from(row, request.workspace_id)
        if metadata is not None:
            resolved = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
            if resolved.configuration(request.session_id).mask_secrets:
                metadata = await offload(len(metadata), mask_metadata, metadata)
            await SQL.set_metadata.run(self._pool, message=row["id"], metadata=metadata)
            message.metadata_json = metadata
        return pb.UpdateMessageResponse(message=message)

    async def _view(
        self, workspace: str, session: str, witness: str, where: Clause | None = None
    ) -> MessageView:
        resolved = await locate(self._pool, workspace, sessions=[session], peers=[witness])
        return MessageView(
            ReadBounds(resolved.workspace),
            session=resolved.session(session),
            witness=resolved.peer_if_named(witness),
            filter=where or Clause(),
        )


async def find_message(db: Executor, view: MessageView, public_id: str) -> Row:
    if not (rows := await view.by_public_ids(db, [public_id])):
        raise NotFound("message", public_id)
    return rows[0]
