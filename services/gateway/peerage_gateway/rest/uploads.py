"""The route that stores an uploaded file as messages."""

from datetime import datetime, timedelta
from typing import Annotated

from fastapi import Form, HTTPException, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from peerage.v1 import messages_pb2 as pb
from peerage_domain.text.pieces import cut
from peerage_domain.validation import (
    MAX_BATCH,
    MAX_MESSAGE_CHARS,
    clean_metadata,
    clean_text,
    json_object,
)
from peerage_gateway.bodies import BodyTooLarge, while_connected
from peerage_gateway.files.readers import FileReaders
from peerage_gateway.files.text import MAX_FILE_BYTES, TOO_LARGE, UnsupportedType
from peerage_gateway.rest import resources
from peerage_gateway.rest.configuration import MessageConfiguration
from peerage_gateway.rest.fields import IdempotencyKey, JsonObject, PeerId
from peerage_gateway.rest.messages import MESSAGES, NewMessage, store
from peerage_gateway.rest.route import Api, V3Route, new_router
from peerage_gateway.rest.times import Moment
from peerage_runtime.offload import offload

# The pieces are stored in one call, which must stay within the size of a request.
MAX_STORED_BYTES = 19 * 1024 * 1024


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


@router.post(MESSAGES + "/upload", response_model=list[resources.Message], status_code=201)
async def upload_file(
    api: Api,
    http: Request,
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
    template = _Piece(
        content="",
        peer_id=peer_id,
        metadata=_json_field("metadata", metadata),
        configuration=_configuration(configuration),
        created_at=created_at,
    )

    async def read_and_store() -> Response:
        text = await _text_of(file, http.app.state.file_readers)
        pieces = await offload(len(text), _pieces_of, text, template)
        return await store(api, workspace_id, session_id, pieces, idempotency_key, len(text))

    return await while_connected(http, read_and_store())


def _pieces_of(text: str, template: _Piece) -> list[_Piece]:
    pieces = cut(text, MAX_MESSAGE_CHARS)
    size = sum(len(piece.encode()) for piece in pieces) + len(pieces) * template.proto().ByteSize()
    if size > MAX_STORED_BYTES:
        raise BodyTooLarge(
            "The text, with a copy of the metadata for each piece, is over "
            f"{MAX_STORED_BYTES >> 20} MiB; upload it in parts."
        )
    return [
        template.model_copy(update={"content": piece, "created_at": _time_of(template, number)})
        for number, piece in enumerate(pieces)
    ]


def _time_of(template: _Piece, number: int) -> datetime | None:
    """Dates a piece as 0.1.0 did, so that a file which 0.1.0 stored is recognized as a replay."""
    return template.created_at and template.created_at + timedelta(microseconds=number // MAX_BATCH)


async def _text_of(file: UploadFile, readers: FileReaders) -> str:
    data = await file.read()
    if len(data) > MAX_FILE_BYTES:
        raise BodyTooLarge(TOO_LARGE)
    try:
        return await readers.read(data, file.content_type or "", file.filename or "")
    except UnsupportedType as refusal:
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
