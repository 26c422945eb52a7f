"""Python values to and from the API's messages."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta, timezone
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol

from peerage.errors import InvalidArgument
from peerage.v1.limits_pb2 import RecallLimits
from peerage.v1.messages_pb2 import Message, NewMessage

MAX_FILE_BYTES = 5 * 1024 * 1024

Json = Mapping[str, Any]
# A path, or a file's content.
File = str | PathLike[str] | bytes
Level = Literal["minimal", "low", "medium", "high", "max"]
Kind = Literal["fact", "event", "preference", "directive", "lesson"]
Role = Literal["person", "assistant"]
Importance = Literal["ordinary", "profile", "vital"]


class Identified(Protocol):
    @property
    def id(self) -> str: ...


class HasMetadata(Protocol):
    @property
    def metadata_json(self) -> str: ...


# An id, or the handle or record that has it.
Ref = str | Identified


def message(
    peer: Ref,
    content: str,
    *,
    at: datetime | None = None,
    metadata: Json | None = None,
    learn: bool = True,
) -> NewMessage:
    """A turn to store. With `learn=False` it is kept and searchable, but teaches nothing."""
    fields = {
        "peer_id": id_of(peer),
        "content": content,
        "created_at": at,
        "utc_offset_minutes": _offset_minutes(at) if at else None,
        "metadata_json": json_text(metadata),
        "configuration": None if learn else {"reasoning": {"enabled": False}},
    }
    return NewMessage(**sendable(fields))


def limits(
    *,
    sessions: Iterable[Ref] | None = None,
    scopes: Iterable[str] = (),
    as_of: datetime | None = None,
) -> RecallLimits:
    """Narrows a read. An empty list of sessions recalls nothing."""
    if isinstance(sessions, str) or isinstance(scopes, str):
        raise InvalidArgument("sessions and scopes take a list of ids, not one id.")
    allowed = None if sessions is None else {"session_ids": [id_of(s) for s in sessions]}
    return RecallLimits(**sendable({"sessions": allowed, "scope_ids": [*scopes], "as_of": as_of}))


def said_at(stored: Message) -> datetime:
    """When a message was said, on its author's clock."""
    zone = timezone(timedelta(minutes=stored.utc_offset_minutes))
    return stored.created_at.ToDatetime(UTC).astimezone(zone)


def metadata(record: HasMetadata) -> dict[str, Any]:
    return dict(json.loads(record.metadata_json or "{}"))


def file_fields(file: File) -> dict[str, Any]:
    """No more is read than it takes for the server to refuse a file that is too large."""
    if isinstance(file, bytes):
        return {"content": file[: MAX_FILE_BYTES + 1]}
    try:
        with Path(file).open("rb") as opened:
            return {"content": opened.read(MAX_FILE_BYTES + 1), "file_name": Path(file).name}
    except (OSError, ValueError) as problem:
        cause = getattr(problem, "strerror", problem)
        raise InvalidArgument(f"Cannot read the file {str(file)[:200]!r}: {cause}.") from None


def id_of(thing: Ref | None) -> str | None:
    return thing if thing is None or isinstance(thing, str) else thing.id


def enum_name(prefix: str, word: str | None) -> str | None:
    return f"{prefix}_{word.upper()}" if word else None


def json_text(value: Json | None) -> str | None:
    try:
        return None if value is None else json.dumps(dict(value), default=_iso, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as problem:
        raise InvalidArgument(f"Cannot be sent as JSON: {problem}.") from None


def sendable(value: Any) -> Any:
    """Protobuf refuses half a surrogate pair, and would take a naive time for UTC."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, datetime):
        return _aware(value)
    if isinstance(value, Mapping):
        return {sendable(key): sendable(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [sendable(item) for item in value]
    return value


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.astimezone()


def _offset_minutes(moment: datetime) -> int:
    return (_aware(moment).utcoffset() or timedelta()) // timedelta(minutes=1)


def _iso(value: object) -> str:
    if isinstance(value, datetime):
        return _aware(value).isoformat()
    raise TypeError(f"{type(value).__name__} is not a JSON value")
