"""What every reader yields, and what it is told."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import Any, TypeAlias
from urllib.parse import quote

Json: TypeAlias = dict[str, Any]

DEFAULT_USER = "user"

_FORBIDDEN_IN_ID = re.compile(r"[\x00-\x1f\x7f/]")


class Unreadable(Exception):
    """The source cannot be read without guessing. The message names the cause and the fix."""


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    YEAR_FIRST = "ymd"


@dataclass(frozen=True, slots=True)
class Options:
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
    """Opens a session, ahead of its turns."""

    session: str
    metadata: Json
    members: Json
    configuration: Json = field(default_factory=dict)
    assistant: str | None = None
    # Other ids under which a live writer may have stored parts of it.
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
    session: str
    peers: list[str]


@dataclass(frozen=True, slots=True)
class Fact:
    """A statement that another memory had already drawn."""

    observer: str
    observed: str
    content: str
    at: datetime | None = None
    expires_at: datetime | None = None
    session: str | None = None


@dataclass(frozen=True, slots=True)
class Note(Fact):
    """A fact that a `Withdrawal` anywhere in the source may take back."""


@dataclass(frozen=True, slots=True)
class Withdrawal:
    """A request to forget, which describes the notes that it means in words of its own."""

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
    reason: str
    count: int = 1
    where: str = ""


@dataclass(frozen=True, slots=True)
class Unread(Skip):
    """A column or key of a message that is kept. `reason` is its name."""


Record: TypeAlias = Profile | Thread | Turn | Departure | Fact | Withdrawal | Card | Scope | Skip


def is_assistant(role: str) -> bool:
    return role.casefold() in ("assistant", "ai", "bot", "chatbot", "gpt", "model", "system")


def legal_id(given: object) -> str:
    name = unicodedata.normalize("NFC", str(given).strip())
    return _FORBIDDEN_IN_ID.sub(lambda found: quote(found[0], safe=""), name)


# The formats are unofficial and drift, so a field of another type counts as absent.
def text_of(value: object) -> str:
    return value if isinstance(value, str) else ""


def object_of(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def list_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def spoken(content: object) -> str:
    """The words in a string, or in a list of content blocks."""
    blocks = content if isinstance(content, list) else [content]
    texts = (text_of(object_of(b).get("text")) if _is_speech(b) else text_of(b) for b in blocks)
    return "\n\n".join(text.strip() for text in texts if text.strip())


def without_spans(text: str, tag: str) -> str:
    """Drops each `<tag>...</tag>` that a program put among someone's words."""
    first, *rest = text.split(f"<{tag}>")
    parts = (part.partition(f"</{tag}>") for part in rest)
    kept = (after if closed else f"<{tag}>{inside}" for inside, closed, after in parts)
    return "".join((first, *kept)).strip()


def ancestry(parents: dict[str, str], leaf: str) -> list[str]:
    """The ids from a root down to `leaf`. A circle ends the walk."""
    trail: dict[str, None] = {}
    while leaf in parents and leaf not in trail:
        trail[leaf] = None
        leaf = parents[leaf]
    return list(reversed(trail))


def _is_speech(block: object) -> bool:
    kind = object_of(block).get("type") or object_of(block).get("content_type")
    return kind in ("text", "input_text", "output_text", "audio_transcription")
