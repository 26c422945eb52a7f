"""The records that every reader yields, and the options that it is given."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import Any, TypeAlias
from urllib.parse import quote

from peerage_importer.fields import text_of

Json: TypeAlias = dict[str, Any]

DEFAULT_USER = "user"

_FORBIDDEN_IN_ID = re.compile(r"[\x00-\x1f\x7f/]")


class UnreadableSource(Exception):
    """The source cannot be read without guessing. The message names the cause and the fix."""


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    YEAR_FIRST = "ymd"


@dataclass(frozen=True, slots=True)
class ImportOptions:
    user: str = DEFAULT_USER
    assistant: str | None = None
    session: str | None = None
    encoding: str = "utf-8"
    # None is this machine's.
    zone: tzinfo | None = None
    date_order: DateOrder | None = None
    # Hermes's platform identities, such as "telegram:123", and the peers that they are.
    aliases: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Profile:
    """A peer's own settings."""

    peer: str
    metadata: Json
    configuration: Json


@dataclass(frozen=True, slots=True)
class Thread:
    """Opens a session. It comes before the session's turns."""

    session: str
    metadata: Json
    members: Json
    configuration: Json = field(default_factory=dict)
    assistant: str | None = None
    # Other session ids under which the Hermes provider may have stored parts of it.
    parts: tuple[str, ...] = ()

    @classmethod
    def of_chat(cls, session: str, user: str, assistant: str, **metadata: Any) -> "Thread":
        """What an assistant says is kept and searchable, but is no knowledge about it."""
        given = {key: value[:1000] for key, value in metadata.items() if text_of(value)}
        return cls(
            session, given, {assistant: {"observe_me": False}, user: {}}, assistant=assistant
        )


@dataclass(frozen=True, slots=True)
class Turn:
    session: str
    peer: str
    content: str
    at: datetime | None
    metadata: Json = field(default_factory=dict)
    # For a source that has no `Thread` to say so.
    by_assistant: bool = False


@dataclass(frozen=True, slots=True)
class Departure:
    """Peers who wrote in a session, but have since left it."""

    session: str
    peers: list[str]


@dataclass(frozen=True, slots=True)
class Fact:
    """A statement from another memory system, which is imported as an assertion."""

    observer: str
    observed: str
    content: str
    at: datetime | None = None
    expires_at: datetime | None = None
    session: str | None = None


@dataclass(frozen=True, slots=True)
class ChatGptMemory(Fact):
    """A fact from ChatGPT's memory, which a later `MemoryDeletion` may remove."""


@dataclass(frozen=True, slots=True)
class MemoryDeletion:
    """A request that ChatGPT forget something. It describes the memories in its own words."""

    words: str
    at: datetime | None


@dataclass(frozen=True, slots=True)
class Card:
    observer: str
    observed: str
    lines: list[str]


@dataclass(frozen=True, slots=True)
class Scope:
    scope: str
    metadata: Json
    sessions: list[str]


@dataclass(frozen=True, slots=True)
class Skip:
    """Input that is left out, with the reason that the preview shows."""

    reason: str
    count: int = 1
    where: str = ""


@dataclass(frozen=True, slots=True)
class IgnoredColumn(Skip):
    """A column or key that is ignored, though its message is kept. `reason` is its name."""


Record: TypeAlias = (
    Profile | Thread | Turn | Departure | Fact | MemoryDeletion | Card | Scope | Skip
)


def is_assistant(role: str) -> bool:
    return role.casefold() in ("assistant", "ai", "bot", "chatbot", "gpt", "model", "system")


def legal_id(given: object) -> str:
    name = unicodedata.normalize("NFC", str(given).strip())
    return _FORBIDDEN_IN_ID.sub(lambda found: quote(found[0], safe=""), name)
