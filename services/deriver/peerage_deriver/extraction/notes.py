"""The notes that a model writes: their schema, and how a reply is read."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any

from peerage_deriver.reply_schemas import (
    NUMBER,
    TEXT,
    array_schema,
    enum_schema,
    fields_of,
    list_under,
    numbers_of,
    object_schema,
    text_of,
)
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
    """A note from a model's reply, not yet checked. Its numbers refer to lines of the prompt."""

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
        "from": array_schema(NUMBER, MAX_CITATIONS),
        "text": TEXT,
        "kind": enum_schema(NoteKind),
        "importance": enum_schema(_IMPORTANCE),
        "attribute": TEXT,
        "cues": array_schema(TEXT, MAX_CUES),
    }
    optional = {
        "entities": array_schema(TEXT, MAX_ENTITIES),
        "project": TEXT,
        "date": TEXT,
    }
    if remembered:
        link = array_schema(NUMBER, MAX_LINKS)
        optional |= dict.fromkeys(("uses", "repeats", "conflicts", "replaces"), link)
    note = object_schema(required, optional)
    return object_schema({"notes": array_schema(note, NOTES_PER_SENTENCE * sentences)})


def notes_in(reply: Any) -> list[Note]:
    listed = list_under(reply, "notes", "text")
    notes = [_note_from(fields_of(item)) for item in listed]
    if notes and not any(note.sentences and note.text for note in notes):
        raise ValueError("no note has both a text and sentence numbers")
    return list(dict.fromkeys(notes))


def _note_from(fields: Json) -> Note:
    kind = str(fields.get("kind")).casefold()
    return Note(
        text=one_line(text_of(fields.get("text"))),
        sentences=numbers_of(fields.get("from"))[:MAX_CITATIONS],
        kind=NoteKind(kind) if kind in list(NoteKind) else NoteKind.FACT,
        importance=_IMPORTANCE.get(str(fields.get("importance")).casefold(), Importance.ORDINARY),
        attribute="".join(_labels(fields.get("attribute"), 1)).casefold(),
        cues=_labels(fields.get("cues"), MAX_CUES),
        entities=_labels(fields.get("entities"), MAX_ENTITIES),
        project="".join(_labels(fields.get("project"), 1)),
        day=_day(fields.get("date")),
        uses=numbers_of(fields.get("uses"))[:MAX_LINKS],
        repeats=numbers_of(fields.get("repeats"))[:MAX_LINKS],
        conflicts=numbers_of(fields.get("conflicts"))[:MAX_LINKS],
        replaces=numbers_of(fields.get("replaces"))[:MAX_LINKS],
    )


def _labels(given: Any, most: int) -> tuple[str, ...]:
    texts = (one_line(text_of(i)) for i in (given if isinstance(given, list) else [given]))
    return tuple(dict.fromkeys(text for text in texts if 0 < len(text) <= MAX_LABEL_CHARS))[:most]


def _day(given: Any) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text_of(given))
    return None
