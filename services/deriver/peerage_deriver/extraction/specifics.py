"""Checks that every name and number in a note comes from what the model was shown."""

import re

from peerage_deriver.extraction.names import names_in, vocabulary_of
from peerage_deriver.extraction.note_dates import plausible
from peerage_deriver.extraction.notes import Note, NoteKind
from peerage_deriver.extraction.numbers import numbers_are_found
from peerage_deriver.extraction.prompt import PromptContents
from peerage_deriver.extraction.shown_notes import ShownNote
from peerage_deriver.extraction.window import Line
from peerage_deriver.memory.drafts import ConclusionStatement

_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")


def specifics_are_found(
    note: Note,
    statement: ConclusionStatement,
    own: list[Line],
    premises: list[ShownNote],
    contents: PromptContents,
) -> bool:
    window, author = contents.window, own[0].turn
    near = [*own, *(line for answer in own for line in window.question_for(answer))]
    if note.kind is NoteKind.LESSON:
        near += window.before(own[-1])
    given = [line.text for line in near] + [premise.belief.content for premise in premises]
    given += [f"{speaker.author_name} {speaker.display_name}" for speaker in window.speakers]
    # "She" may have been named a few sentences earlier.
    spoken = [
        line.text
        for line in window.lines
        if line.turn.author == author.author and line.source is own[0].source
    ]
    source = " ".join(given)
    names = names_in(note.text, note.entities, " ".join(spoken))
    if contents.translated:
        names = [name for name in names if _shares_a_script(name, own)]
    texts = vocabulary_of(source), vocabulary_of(" ".join(spoken))
    named = all(
        any(text.has_name(name) for text in texts)
        # A first name may come from one place, and the surname from another.
        or all(any(text.has_name(part) for text in texts) for part in name.split())
        for name in names
    )
    return named and numbers_are_found(_without_dates(note, statement, own), source)


def _shares_a_script(name: str, own: list[Line]) -> bool:
    letters = [letter for line in own for letter in line.text if letter.isalpha()]
    return 2 * sum(ord(letter) >> 9 == ord(name[0]) >> 9 for letter in letters) > len(letters)


def _without_dates(note: Note, statement: ConclusionStatement, own: list[Line]) -> str:
    """Removes the dates that a note may spell out for words such as "next Friday" or "today"."""
    today = own[-1].turn.said_at.date()
    days = {day for day in (today, statement.event_date, plausible(note.day, own)) if day}
    text = _DATE.sub(lambda found: "" if found[0] in map(str, days) else found[0], note.text)
    years = "|".join(map(str, range(today.year - 1, today.year + 2)))
    text, with_year = re.subn(rf"\b(?:{years})\b(?![-.,]\d)", "", text)
    for day in days:
        if with_year or note.day or f"{day:%b}".casefold() in text.casefold():
            alone = rf"(?<![\d.,$€£]){day.day}(?:st|nd|rd|th|er)?\b(?![.,]\d)"
            text = re.sub(alone, "", text, count=1)
    return text
