"""The limits on what callers send, and the cleaning of their text."""

import json
import re
import secrets
from collections.abc import Sized
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from google.protobuf.timestamp_pb2 import Timestamp

from peerage_domain.errors import InvalidArgument, LimitExceeded

MAX_BATCH = 100
MAX_JOINING = 1000
MAX_MESSAGE_CHARS = 25_000
MAX_ID_CHARS = 512
MAX_METADATA_KEYS = 100
MAX_METADATA_DEPTH = 5
MAX_METADATA_BYTES = 64 * 1024

_FORBIDDEN_IN_ID = re.compile(r"[\x00-\x1f\x7f/]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
# A day inside the years 1 to 9999, so that every UTC offset can still be applied.
_TIME_RANGE = range(-62135510400, 253402214400)


def new_id() -> str:
    """21 URL-safe characters. None starts with a dash, which a shell would take for a flag."""
    return secrets.token_urlsafe(16)[:21].replace("-", "x")


def clean_text(text: str) -> str:
    """Removes NULs and lone surrogates, which Postgres cannot store.

    The text is cleaned and not refused, because an agent would only send it again.
    """
    text = text.replace("\x00", "")
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def clean_strings(value: Any) -> Any:
    """Applies `clean_text` to every string in a parsed JSON value."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, list):
        return [clean_strings(item) for item in value]
    if isinstance(value, dict):
        return {clean_text(key): clean_strings(item) for key, item in value.items()}
    return value


def check_id(field: str, value: str) -> str:
    if not value:
        raise InvalidArgument(f"{field} is required.")
    check_size(field, value, MAX_ID_CHARS)
    if _FORBIDDEN_IN_ID.search(value):
        raise InvalidArgument(f"{field} {value[:100]!r} may hold no slash or control character.")
    # HTTP clients resolve these in a path, so a call meant for a session would reach its workspace.
    if value in (".", ".."):
        raise InvalidArgument(f"{field} cannot be {value!r}, which a URL cannot name.")
    return value


def check_size(field: str, value: Sized, most: int, least: int = 0) -> None:
    unit = "characters" if isinstance(value, str) else "items"
    if len(value) > most:
        raise LimitExceeded(f"{field} has {len(value):,} {unit}; send at most {most:,}.")
    if len(value) < least:
        raise InvalidArgument(f"{field} is empty; send {least} to {most:,} {unit}.")


def bounded(field: str, value: int, *, default: int, most: int) -> int:
    """Validates a count, for which zero means the default."""
    if not 0 <= value <= most:
        raise InvalidArgument(f"{field} is {value}; it must be from 1 to {most:,}.")
    return value or default


def moment(field: str, stamp: Timestamp) -> datetime:
    if stamp.seconds not in _TIME_RANGE or not 0 <= stamp.nanos < 10**9:
        raise InvalidArgument(f"{field} must be a time between the years 1 and 9999.")
    return stamp.ToDatetime(UTC)


def optional_moment(message: Any, field: str) -> datetime | None:
    return moment(field, getattr(message, field)) if message.HasField(field) else None


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidArgument(
            f"Unknown time_zone {name[:100]!r}; use one like Europe/Oslo."
        ) from None


def json_object(field: str, text: str) -> dict[str, Any]:
    try:
        value = json.loads(text, parse_constant=_refuse_constant, parse_float=_finite)
    except RecursionError:
        raise LimitExceeded(f"{field} is nested too deeply; flatten it.") from None
    except ValueError as problem:
        raise InvalidArgument(f"{field} is not valid JSON: {problem}.") from None
    if not isinstance(value, dict):
        raise InvalidArgument(f"{field} must be a JSON object.")
    return value


def clean_metadata(field: str, text: str) -> str:
    if text in ("", "{}"):
        return "{}"
    if _size_without_spacing(text) > MAX_METADATA_BYTES:
        raise LimitExceeded(f"{field} is over 64 KiB; put long text in a message.")
    value = json_object(field, text)
    check_size(field, value, MAX_METADATA_KEYS)
    return json.dumps(_cleaned(field, value, 1), ensure_ascii=False)


def restored_metadata(text: str) -> str:
    """Skips the size limits, which masking or a merge of peers can make stored metadata exceed."""
    value = json_object("metadata", text or "{}")
    return json.dumps(_cleaned("metadata", value, 1), ensure_ascii=False)


def _size_without_spacing(text: str) -> int:
    """Metadata is returned with a space after each comma and colon, and may be sent back so."""
    return len(text.encode()) - text.count(", ") - text.count(": ")


def _cleaned(field: str, value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return clean_text(value)
    if not isinstance(value, dict | list):
        return value
    # A list of plain values is a leaf, so it may sit in the deepest object.
    if depth > MAX_METADATA_DEPTH + isinstance(value, list):
        raise LimitExceeded(f"{field} is more than {MAX_METADATA_DEPTH} levels deep; flatten it.")
    if isinstance(value, list):
        return [_cleaned(field, item, depth + isinstance(item, list)) for item in value]
    return {clean_text(key): _cleaned(field, item, depth + 1) for key, item in value.items()}


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _finite(text: str) -> float:
    if abs(number := float(text)) == float("inf"):
        raise ValueError(f"{text[:20]} is too large a number")
    return number
