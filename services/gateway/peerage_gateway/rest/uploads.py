"""Files, stored as messages."""

import asyncio
from datetime import timedelta
from typing import Annotated

from fastapi import Form, HTTPException, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from peerage.v1 import messages_pb2 as pb
from peerage_domain.validation import (
    MAX_BATCH,
    MAX_MESSAGE_CHARS,
    clean_metadata,
    clean_text,
    json_object,
)
from peerage_gateway.bodies import BodyTooLarge
from peerage_gateway.rest import documents, shapes
from peerage_gateway.rest.configuration import MessageConfiguration
from peerage_gateway.rest.fields import IdempotencyKey, JsonObject, PeerId
from peerage_gateway.rest.messages import MESSAGES, NewMessage, store, stored
from peerage_gateway.rest.routing import V3Route, new_router
from peerage_gateway.rest.stubs import Api
from peerage_gateway.rest.times import Moment

MAX_FILE_BYTES = 5 * 1024 * 1024


class _UploadRoute(V3Route):
    # The form's other fields need room too.
    most_bytes = MAX_FILE_BYTES + 256 * 1024
    takes_json = False


class _Piece(NewMessage):
    def proto(self) -> pb.NewMessage:
        message = super().proto()
        message.from_document = True
        return message


router = new_router("messages", _UploadRoute)


@router.post(MESSAGES + "/upload", response_model=list[shapes.Message], status_code=201)
async def upload_file(
    api: Api,
    workspace_id: str,
    session_id: str,
    file: UploadFile,
    peer_id: Annotated[PeerId, Form()],
    metadata: Annotated[str | None, Form(description="A JSON object.")] = None,
    configuration: Annotated[str | None, Form(description="A JSON object.")] = None,
    created_at: Annotated[Moment | None, Form()] = None,
    idempotency_key: IdempotencyKey = "",
) -> Response:
    """Text, Markdown, JSON or PDF of up to 5 MiB, cut into messages at natural breaks."""
    pattern = _Piece(
        content="",
        peer_id=peer_id,
        metadata=_json_field("metadata", metadata),
        configuration=_configuration(configuration),
        created_at=created_at,
    )
    pieces = documents.cut(await _text_of(file), MAX_MESSAGE_CHARS)
    batches = []
    for number, start in enumerate(range(0, len(pieces), MAX_BATCH)):
        # At one time, a piece that repeats one of an earlier batch would be taken for a replay.
        said_at = created_at and created_at + timedelta(microseconds=number)
        messages = [
            pattern.model_copy(update={"content": piece, "created_at": said_at})
            for piece in pieces[start : start + MAX_BATCH]
        ]
        key = f"{idempotency_key}/{number}" if idempotency_key and number else idempotency_key
        batches.append(await store(api, workspace_id, session_id, messages, key))
    return stored(batches)


async def _text_of(file: UploadFile) -> str:
    data = await file.read()
    if len(data) > MAX_FILE_BYTES:
        raise BodyTooLarge(f"The file is over {MAX_FILE_BYTES >> 20} MiB; upload it in parts.")
    try:
        return await asyncio.to_thread(
            documents.text_of, data, file.content_type or "", file.filename or ""
        )
    except documents.UnsupportedType as refusal:
        raise HTTPException(415, str(refusal)) from None


def _json_field(name: str, text: str | None) -> JsonObject | None:
    if not text or text == "null":
        return None
    return json_object(name, clean_metadata(name, clean_text(text)))


def _configuration(text: str | None) -> MessageConfiguration | None:
    given = _json_field("configuration", text)
    try:
        return None if given is None else MessageConfiguration.model_validate(given)
    except ValidationError as invalid:
        raise RequestValidationError(invalid.errors()) from None
