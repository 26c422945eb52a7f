"""An excerpt of a message, and the conclusion that it is stored as."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_deriver.memory.expiry import day_spoken_of, end_of_day, expiry_of
from peerage_deriver.sessions.turns import Span, Turn
from peerage_domain.memory import Importance, Kind, Level, Origin
from peerage_domain.text.markers import is_memory_file
from peerage_models.scorer.classifier import Label

_LASTING = (Label.VITAL, Label.IDENTITY)
# Without a cue, "What is left to do?" would not find "I need to ring the vet".
_CUES = {Label.TASK: ("tasks to do",)}


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Words in a message that are worth keeping."""

    start: int
    end: int
    text: str
    label: Label
    kind: Kind
    importance: Importance
    confidence: float


def draft_of(turn: Turn, excerpt: Excerpt) -> ConclusionDraft:
    # A file's "yesterday" is not the day before it was uploaded.
    timeless = excerpt.kind not in (Kind.FACT, Kind.EVENT) or is_memory_file(turn.content)
    day = None if timeless else day_spoken_of(excerpt.text, turn.said_at)
    expiry = None if timeless else _expiry(excerpt, turn.said_at)
    fleeting = expiry or (day and excerpt.label not in _LASTING)
    statement = ConclusionStatement(
        content=excerpt.text,
        level=Level.EXPLICIT,
        kind=Kind.FACT if expiry else Kind.EVENT if day else excerpt.kind,
        importance=Importance.ORDINARY if fleeting else excerpt.importance,
        confidence=excerpt.confidence,
        origin=Origin.VERBATIM,
        event_date=None if expiry else day,
        expires_at=expiry,
        cues=_CUES.get(excerpt.label, ()),
    )
    return ConclusionDraft.from_spans(statement, [Span(turn, excerpt.start, excerpt.end)])


def _expiry(excerpt: Excerpt, said_at: datetime) -> datetime | None:
    """A temporary state with no stated end expires at the end of the next day."""
    stated = expiry_of(excerpt.text, said_at)
    if stated or excerpt.label is not Label.PASSING:
        return stated
    return end_of_day(said_at.date() + timedelta(days=1), said_at.tzinfo)
