"""The routes that add, list, update and delete messages."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, Field

from peerage.v1 import messages_pb2 as pb
from peerage_domain.validation import MAX_BATCH, MAX_MESSAGE_CHARS
from peerage_gateway.rest import resources
from peerage_gateway.rest.configuration import MessageConfiguration
from peerage_gateway.rest.fields import (
    Filtered,
    IdempotencyKey,
    JsonObject,
    PeerId,
    filter_in,
    json_text,
)
from peerage_gateway.rest.pages import Page, Paging
from peerage_gateway.rest.route import SESSION, Api, new_router, or_empty, reply, with_fast_parser
from peerage_gateway.rest.times import Moment, offset_minutes, stamp, zone_of
from peerage_gateway.stubs import Stubs
from peerage_runtime.offload import offload_each

router = new_router("messages")

MESSAGES = SESSION + "/messages"
MESSAGE = MESSAGES + "/{message_id}"
WRITE_TOKEN_HEADER = "peerage-write-token"


class MessageChanges(BaseModel):
    metadata: JsonObject | None = None


class NewMessage(MessageChanges):
    content: str = Field(max_length=MAX_MESSAGE_CHARS)
    peer_id: PeerId
    configuration: MessageConfiguration | None = None
    created_at: Moment | None = Field(
        default=None,
        description="With no offset, it is in the peer's or the workspace's time zone.",
    )

    def proto(self) -> pb.NewMessage:
        return pb.NewMessage(
            peer_id=self.peer_id,
            content=self.content,
            metadata_json=json_text(self.metadata),
            configuration=self.configuration.proto() if self.configuration else None,
            created_at=stamp(self.created_at),
            utc_offset_minutes=offset_minutes(self.created_at),
        )


class NewMessages(BaseModel):
    messages: list[NewMessage] = Field(min_length=1, max_length=MAX_BATCH)


async def _batch_in(request: Request) -> dict[str, Any]:
    body = NewMessages.model_validate(await request.json())
    return {
        "http": request,
        "body": body,
        "idempotency_key": request.headers.get("idempotency-key", ""),
    }


@router.post(MESSAGES + "/", status_code=201, include_in_schema=False)
@router.post(MESSAGES, response_model=list[resources.Message], status_code=201)
@with_fast_parser(_batch_in)
async def add_messages(
    api: Api,
    http: Request,
    workspace_id: str,
    session_id: str,
    body: NewMessages,
    idempotency_key: IdempotencyKey = "",
) -> Response:
    """A message with the author, time and content of a stored one is not stored again."""
    size = len(await http.body())
    return await store(api, workspace_id, session_id, body.messages, idempotency_key, size)


@router.post(MESSAGES + "/list", response_model=Page[resources.Message])
async def list_messages(
    api: Api, workspace_id: str, session_id: str, paging: Paging, body: Filtered | None = None
) -> Response:
    request = pb.ListMessagesRequest(
        workspace_id=workspace_id,
        session_id=session_id,
        filter_json=filter_in(body),
        page=paging.request(),
    )
    listed = await or_empty(api.messages.ListMessages(request), pb.ListMessagesResponse)
    shown = await offload_each(listed.ByteSize(), map(resources.message, listed.messages))
    return paging.reply(shown, listed.page.total)


@router.get(MESSAGE, response_model=resources.Message)
async def get_message(api: Api, workspace_id: str, session_id: str, message_id: str) -> Response:
    request = pb.GetMessageRequest(
        workspace_id=workspace_id, session_id=session_id, message_id=message_id
    )
    return reply(resources.message((await api.messages.GetMessage(request)).message))


@router.put(MESSAGE, response_model=resources.Message)
async def update_message(
    api: Api, workspace_id: str, session_id: str, message_id: str, body: MessageChanges
) -> Response:
    request = pb.UpdateMessageRequest(
        workspace_id=workspace_id,
        session_id=session_id,
        message_id=message_id,
        metadata_json=json_text(body.metadata),
    )
    return reply(resources.message((await api.messages.UpdateMessage(request)).message))


@router.delete(MESSAGE, response_model=resources.Deletion, status_code=202)
async def delete_message(api: Api, workspace_id: str, session_id: str, message_id: str) -> Response:
    """Forgets the message and all that was derived from it."""
    request = pb.DeleteMessageRequest(
        workspace_id=workspace_id, session_id=session_id, message_id=message_id
    )
    return reply(resources.deletion((await api.messages.DeleteMessage(request)).erasure), 202)


async def store(
    api: Stubs,
    workspace: str,
    session: str,
    messages: Sequence[NewMessage],
    request_id: str,
    size: int,
) -> Response:
    """`size` is about how many bytes the messages have."""
    zones = {}
    for message in messages:
        if message.created_at and not message.created_at.tzinfo:
            if (author := message.peer_id) not in zones:
                zones[author] = await zone_of(api, workspace, peer=author, session=session)
            message.created_at = message.created_at.replace(tzinfo=zones[author])
    protos = await offload_each(size, (message.proto() for message in messages))
    added = await api.messages.AddMessages(
        pb.AddMessagesRequest(
            workspace_id=workspace, session_id=session, messages=protos, request_id=request_id
        )
    )
    shown = await offload_each(size, map(resources.message, added.messages))
    return reply(shown, 201, {WRITE_TOKEN_HEADER: added.write_token})
