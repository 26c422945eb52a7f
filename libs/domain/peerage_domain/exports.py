"""Validates the entries of an export before they are restored, since the file may be edited."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, TypeAlias

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from peerage.v1.transfer_pb2 import ExportEntry, RestoreOutcome
from peerage_domain import validation
from peerage_domain.errors import InvalidArgument

Outcome: TypeAlias = RestoreOutcome.ValueType

VERSION = 1
MAX_ENTRIES = 500
MAX_TEXT_CHARS = 100_000
# Postgres writes 1e308 out in full, so 64 KiB of metadata can come back this long.
MAX_METADATA_CHARS = 4_000_000
MAX_POSITION = 2**40
DIGEST_BYTES = 16

RECORDS = ("workspace", "forgotten", "peer", "session", "message", "scope", "scoped_session")
MEMORY = ("conclusion", "link", "card", "summary", "file_entries", "unreconciled", "reading")

_GENERATED_ID = re.compile(r"[A-Za-z0-9_-]{21}")
_PEER_FIELDS = {"peer_id", "observer_id", "observed_id", "witnesses", "audience"}
_SESSION_FIELDS = {"session_id", "session_ids"}


def checked_entries(
    entries: Sequence[ExportEntry], kinds: tuple[str, ...]
) -> list[tuple[str, Any]]:
    """Validates the entries, and returns the kind and the content of each."""
    validation.check_size("entries", entries, MAX_ENTRIES, least=1)
    found: list[tuple[str, Any]] = []
    for at, entry in enumerate(entries):
        kind = entry.WhichOneof("kind")
        if kind is None or kind not in kinds:
            raise InvalidArgument(f"entries[{at}] must be one of {', '.join(kinds)}.")
        for name, value in _values(entry):
            _check(f"entries[{at}].{name}", value)
        found.append((kind, getattr(entry, kind)))
    return found


def names_in(entries: Sequence[Message]) -> dict[str, set[str]]:
    """The sessions and peers that the entries refer to."""
    values = [pair for entry in entries for pair in _values(entry)]
    return {
        "sessions": {value for name, value in values if name in _SESSION_FIELDS},
        "peers": {value for name, value in values if name in _PEER_FIELDS},
    }


def drop_references(entry: Message, peers: set[str], sessions: set[str]) -> bool:
    """Removes these peers from the entry's lists. Returns False if the whole entry must go."""
    for field, value in entry.ListFields():
        if field.name in _SESSION_FIELDS:
            if sessions.intersection(value if field.is_repeated else [value]):
                return False
        elif field.is_repeated:
            for at in reversed(range(len(value))):
                if not _is_kept(field.name, value[at], peers, sessions):
                    del value[at]
        elif not _is_kept(field.name, value, peers, sessions):
            return False
    return True


def _is_kept(field: str, item: Any, peers: set[str], sessions: set[str]) -> bool:
    if isinstance(item, Message):
        return drop_references(item, peers, sessions)
    return field not in _PEER_FIELDS or item not in peers


def outcome_of(stored: object) -> Outcome:
    return (
        RestoreOutcome.RESTORE_OUTCOME_RESTORED
        if stored
        else RestoreOutcome.RESTORE_OUTCOME_ALREADY_THERE
    )


def generated_id(given: str) -> str:
    if not _GENERATED_ID.fullmatch(given):
        raise InvalidArgument(f"{given[:100]!r} is not an id that Peerage made.")
    return given


def required_moment(entry: Any, field: str) -> datetime:
    if (found := validation.optional_moment(entry, field)) is None:
        raise InvalidArgument(f"{entry.DESCRIPTOR.name}.{field} is required.")
    return found


def _values(message: Message) -> Iterator[tuple[str, Any]]:
    for field, value in message.ListFields():
        for item in value if field.is_repeated else [value]:
            if isinstance(item, Message) and not isinstance(item, Timestamp):
                yield from _values(item)
            else:
                yield field.name, item


def _check(field: str, value: Any) -> None:
    if isinstance(value, str):
        if "\0" in value:
            raise InvalidArgument(f"{field} holds a NUL character.")
        most = MAX_METADATA_CHARS if field.endswith("metadata_json") else MAX_TEXT_CHARS
        validation.check_size(field, value, most)
    elif isinstance(value, int) and field.endswith("position") and not 0 <= value <= MAX_POSITION:
        raise InvalidArgument(f"{field} must be from 0 to {MAX_POSITION:,}.")
