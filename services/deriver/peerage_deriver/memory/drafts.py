"""A conclusion that has not been stored yet. `writer.remember` stores it."""

from dataclasses import dataclass
from datetime import date, datetime

from peerage_deriver.sessions.turns import Span
from peerage_domain.memory import Ending, Importance, Kind, Level, Origin


@dataclass(frozen=True, slots=True)
class ConclusionStatement:
    """What a conclusion says, with its labels and dates."""

    content: str
    level: Level
    kind: Kind
    importance: Importance
    confidence: float
    origin: Origin
    model: str = ""
    event_date: date | None = None
    expires_at: datetime | None = None
    # Its topic, such as "home city". A later statement on the same topic may replace it.
    attribute: str = ""
    entities: tuple[str, ...] = ()
    # The one project that it is limited to.
    project: str = ""
    # Situations in which it matters.
    cues: tuple[str, ...] = ()
    ending: Ending | None = None


@dataclass(frozen=True, slots=True)
class ConclusionDraft:
    """A statement with one derivation. An assertion has neither spans nor premises."""

    observed: int
    statement: ConclusionStatement
    audience: tuple[int, ...]
    said_at: datetime
    sessions: tuple[int, ...]
    spans: tuple[Span, ...] = ()
    premises: tuple[int, ...] = ()
    # The conclusions from which it borrowed words, but which are not its premises.
    lenders: tuple[int, ...] = ()

    @classmethod
    def from_spans(cls, statement: ConclusionStatement, spans: list[Span]) -> "ConclusionDraft":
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
