"""The resources as v3 shows them, and how each is made from its proto."""

from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from google.protobuf.timestamp_pb2 import Timestamp
from typing_extensions import TypedDict

from peerage.v1 import (
    cards_pb2,
    conclusions_pb2,
    erasure_pb2,
    messages_pb2,
    peers_pb2,
    scopes_pb2,
    sessions_pb2,
    summaries_pb2,
    workspaces_pb2,
)
from peerage_domain.display import enum_word
from peerage_gateway.bodies import parse_json
from peerage_gateway.rest import configuration
from peerage_gateway.rest.fields import JsonObject

_EPOCH = datetime.fromtimestamp(0, UTC)


class Failure(TypedDict):
    detail: str | list[dict[str, Any]]
    reason: str


class Scope(TypedDict):
    id: str
    metadata: JsonObject
    created_at: datetime


class _Configured(Scope):
    configuration: JsonObject
    extensions: JsonObject


class Workspace(_Configured):
    uid: str


class Peer(_Configured):
    workspace_id: str


class Session(_Configured):
    workspace_id: str
    is_active: bool


class Message(TypedDict):
    id: str
    content: str
    peer_id: str
    session_id: str
    workspace_id: str
    metadata: JsonObject
    created_at: datetime
    token_count: int


class Source(TypedDict):
    message_id: str
    session_id: str
    quote: str


class Conclusion(TypedDict):
    id: str
    content: str
    observer_id: str
    observed_id: str
    session_id: str | None
    level: str
    created_at: datetime
    source_ids: list[str] | None
    times_derived: int
    kind: str
    origin: str
    sources: list[Source]


class Summary(TypedDict):
    content: str
    message_id: str
    summary_type: Literal["honcho_chat_summary_short", "honcho_chat_summary_long"]
    created_at: datetime
    token_count: int


class Deletion(TypedDict):
    message: str
    erasure_id: str


def workspace(given: workspaces_pb2.Workspace) -> Workspace:
    shown, extensions = configuration.split(given.configuration)
    return Workspace(
        id=given.id,
        uid=given.uid,
        metadata=json_object(given.metadata_json),
        configuration=shown,
        extensions=extensions,
        created_at=moment(given.created_at),
    )


def peer(given: peers_pb2.Peer) -> Peer:
    shown, extensions = configuration.split_for_peer(given.configuration)
    return Peer(
        id=given.id,
        workspace_id=given.workspace_id,
        metadata=json_object(given.metadata_json),
        configuration=shown,
        extensions=extensions,
        created_at=moment(given.created_at),
    )


def session(given: sessions_pb2.Session) -> Session:
    shown, extensions = configuration.split(given.configuration)
    return Session(
        id=given.id,
        workspace_id=given.workspace_id,
        is_active=True,
        metadata=json_object(given.metadata_json),
        configuration=shown,
        extensions=extensions,
        created_at=moment(given.created_at),
    )


def scope(given: scopes_pb2.Scope) -> Scope:
    return Scope(
        id=given.id, metadata=json_object(given.metadata_json), created_at=moment(given.created_at)
    )


def message(given: messages_pb2.Message) -> Message:
    return Message(
        id=given.id,
        content=given.content,
        peer_id=given.peer_id,
        session_id=given.session_id,
        workspace_id=given.workspace_id,
        metadata=json_object(given.metadata_json),
        created_at=moment(given.created_at),
        token_count=given.token_count,
    )


def conclusion(given: conclusions_pb2.Conclusion) -> Conclusion:
    return Conclusion(
        id=given.id,
        content=given.content,
        observer_id=given.observer_id,
        observed_id=given.observed_id,
        session_id=given.session_id or None,
        level=enum_word(given, "level"),
        created_at=moment(given.learned_at),
        source_ids=list(given.premise_ids) or None,
        times_derived=given.times_derived,
        kind=enum_word(given, "kind"),
        origin=enum_word(given, "origin"),
        sources=[
            Source(message_id=source.message_id, session_id=source.session_id, quote=source.quote)
            for source in given.sources
        ],
    )


def summary(given: summaries_pb2.Summary) -> Summary | None:
    if not given.content:
        return None
    return Summary(
        content=given.content,
        message_id=given.last_message_id,
        summary_type="honcho_chat_summary_long" if given.long else "honcho_chat_summary_short",
        created_at=moment(given.created_at),
        token_count=given.token_count,
    )


def card(given: cards_pb2.Card) -> list[str] | None:
    return [line.text for line in given.lines] or None


def deletion(erasure: erasure_pb2.Erasure) -> Deletion:
    said = f"The {erasure.target_kind} is hidden, and is being erased."
    return Deletion(message=said, erasure_id=erasure.id)


def moment(stamp: Timestamp) -> datetime:
    """Faster than ToDatetime, which would validate again what the services wrote."""
    return _EPOCH + timedelta(0, stamp.seconds, stamp.nanos // 1000)


def json_object(text: str) -> JsonObject:
    return {} if text in ("", "{}") else parse_json(text.encode())
