"""The values that memory is made of."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum, StrEnum


class Level(StrEnum):
    EXPLICIT = "explicit"
    DEDUCTIVE = "deductive"
    INDUCTIVE = "inductive"
    CONTRADICTION = "contradiction"


class Kind(StrEnum):
    FACT = "fact"
    EVENT = "event"
    PREFERENCE = "preference"
    DIRECTIVE = "directive"
    LESSON = "lesson"


class Origin(StrEnum):
    VERBATIM = "verbatim"
    MODEL = "model"
    USER = "user"


class Role(StrEnum):
    """What sort of participant a peer is."""

    PERSON = "person"
    ASSISTANT = "assistant"


class MessageKind(StrEnum):
    """Only text is ever learned as its author's words."""

    TEXT = "text"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"


class Ending(StrEnum):
    """A conclusion that only says that another stopped. It is never current memory."""

    OVER = "over"
    # The peer asked for the other to be forgotten.
    FORGET = "forget"


class Standing(IntEnum):
    """Where a conclusion appears without being asked for."""

    NONE = 0
    PROFILE = 1  # On the card.
    GUIDANCE = 2  # On the card, and in every context.


@dataclass(frozen=True, slots=True)
class Turn:
    """A stored message, as the deriver reads it. `said_at` is in its author's time zone."""

    key: int
    public_id: str
    session: int
    position: int
    author: int
    author_name: str
    content: str
    token_count: int
    said_at: datetime
    witnesses: tuple[int, ...]
    audience: tuple[int, ...]
    configuration: str
    role: Role = Role.PERSON
    # Empty unless the author has one.
    display_name: str = ""
    kind: MessageKind = MessageKind.TEXT
    from_document: bool = False


@dataclass(frozen=True, slots=True)
class Span:
    """Words in a turn. A borrowed span lent words to a conclusion without asserting it."""

    turn: Turn
    start: int
    end: int
    borrowed: bool = False

    @property
    def text(self) -> str:
        return self.turn.content[self.start : self.end]


@dataclass(frozen=True, slots=True)
class Statement:
    content: str
    level: Level
    kind: Kind
    standing: Standing
    confidence: float
    origin: Origin
    model: str = ""
    event_date: date | None = None
    expires_at: datetime | None = None
    # What it tells of, such as "home city". A later statement of the same may replace it.
    attribute: str = ""
    entities: tuple[str, ...] = ()
    # The one project that it is limited to.
    project: str = ""
    # Situations in which it matters.
    cues: tuple[str, ...] = ()
    ending: Ending | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    """A statement with one whole reason to believe it. A user's own has no spans or premises."""

    observed: int
    statement: Statement
    audience: tuple[int, ...]
    said_at: datetime
    sessions: tuple[int, ...]
    spans: tuple[Span, ...] = ()
    premises: tuple[int, ...] = ()
    # Conclusions that lent it words without being its premises.
    lenders: tuple[int, ...] = ()

    @classmethod
    def from_spans(cls, statement: Statement, spans: list[Span]) -> "Finding":
        own = [span.turn for span in spans if not span.borrowed]
        audience = set.intersection(*(set(turn.audience) for turn in own))
        return cls(
            observed=own[0].author,
            statement=statement,
            audience=tuple(sorted(audience)),
            said_at=max(turn.said_at for turn in own),
            sessions=tuple(sorted({span.turn.session for span in spans})),
            spans=tuple(spans),
        )
