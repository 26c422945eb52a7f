"""The notes that a model writes: their schema, and how a reply is read."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any

from peerage_deriver import reply_schemas
from peerage_domain.memory import Importance
from peerage_domain.text.words import one_line
from peerage_models.chat.model import Json

MAX_CITATIONS = 6
MAX_LINKS = 10
MAX_CUES = 4
MAX_ENTITIES = 8
MAX_LABEL_CHARS = 80
NOTES_PER_SENTENCE = 4

# Offered to the model, so that notes from separate calls name a topic alike.
ATTRIBUTES = (
    *("name", "age", "home city", "housing", "language", "occupation", "employer", "manager"),
    *("work hours", "education", "partner", "child", "parent", "relative", "friend", "pet"),
    *("allergy", "diet", "health", "medication", "transport", "device", "software", "hobby"),
    *("taste", "budget", "income", "trip", "goal", "task", "reply style"),
)

_IMPORTANCE = {
    "vital": Importance.VITAL,
    "profile": Importance.PROFILE,
    "ordinary": Importance.ORDINARY,
}


class NoteKind(StrEnum):
    FACT = "fact"
    PREFERENCE = "preference"
    EVENT = "event"
    STATE = "state"
    DIRECTIVE = "directive"
    LESSON = "lesson"
    COMMITMENT = "commitment"
    ENDING = "ending"
    FORGET = "forget"


@dataclass(frozen=True, slots=True)
class Note:
    """What a model offers, as yet unchecked. Numbers are those of the prompt."""

    text: str
    sentences: tuple[int, ...]
    kind: NoteKind = NoteKind.FACT
    importance: Importance = Importance.ORDINARY
    attribute: str = ""
    cues: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    project: str = ""
    day: date | None = None
    uses: tuple[int, ...] = ()
    repeats: tuple[int, ...] = ()
    conflicts: tuple[int, ...] = ()
    replaces: tuple[int, ...] = ()


def schema_for(sentences: int, *, remembered: bool) -> Json:
    required = {
        "from": reply_schemas.listing(reply_schemas.NUMBER, MAX_CITATIONS),
        "text": reply_schemas.TEXT,
        "kind": reply_schemas.one_of(NoteKind),
        "importance": reply_schemas.one_of(_IMPORTANCE),
        "attribute": reply_schemas.TEXT,
        "cues": reply_schemas.listing(reply_schemas.TEXT, MAX_CUES),
    }
    optional = {
        "entities": reply_schemas.listing(reply_schemas.TEXT, MAX_ENTITIES),
        "project": reply_schemas.TEXT,
        "date": reply_schemas.TEXT,
    }
    if remembered:
        link = reply_schemas.listing(reply_schemas.NUMBER, MAX_LINKS)
        optional |= dict.fromkeys(("uses", "repeats", "conflicts", "replaces"), link)
    note = reply_schemas.record(required, optional)
    return reply_schemas.record(
        {"notes": reply_schemas.listing(note, NOTES_PER_SENTENCE * sentences)}
    )


def notes_in(reply: Any) -> list[Note]:
    listed = reply_schemas.list_under(reply, "notes", "text")
    notes = [_note_from(reply_schemas.fields_of(item)) for item in listed]
    if notes and not any(note.sentences and note.text for note in notes):
        raise ValueError("no note has both a text and sentence numbers")
    return list(dict.fromkeys(notes))


def _note_from(fields: Json) -> Note:
    kind = str(fields.get("kind")).casefold()
    return Note(
        text=one_line(reply_schemas.text_of(fields.get("text"))),
        sentences=reply_schemas.numbers_of(fields.get("from"))[:MAX_CITATIONS],
        kind=NoteKind(kind) if kind in list(NoteKind) else NoteKind.FACT,
        importance=_IMPORTANCE.get(str(fields.get("importance")).casefold(), Importance.ORDINARY),
        attribute="".join(_labels(fields.get("attribute"), 1)).casefold(),
        cues=_labels(fields.get("cues"), MAX_CUES),
        entities=_labels(fields.get("entities"), MAX_ENTITIES),
        project="".join(_labels(fields.get("project"), 1)),
        day=_day(fields.get("date")),
        uses=reply_schemas.numbers_of(fields.get("uses"))[:MAX_LINKS],
        repeats=reply_schemas.numbers_of(fields.get("repeats"))[:MAX_LINKS],
        conflicts=reply_schemas.numbers_of(fields.get("conflicts"))[:MAX_LINKS],
        replaces=reply_schemas.numbers_of(fields.get("replaces"))[:MAX_LINKS],
    )


def _labels(given: Any, most: int) -> tuple[str, ...]:
    texts = (
        one_line(reply_schemas.text_of(i)) for i in (given if isinstance(given, list) else [given])
    )
    return tuple(dict.fromkeys(text for text in texts if 0 < len(text) <= MAX_LABEL_CHARS))[:most]


def _day(given: Any) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(reply_schemas.text_of(given))
    return None
