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
