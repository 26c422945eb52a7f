"""Finds the lines and notes from which a note borrowed words that its own sentences lack.

Each such lender becomes part of the note's support, so that erasing it erases the note too.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

from peerage_deriver.extraction.shown_notes import ShownNote
from peerage_deriver.extraction.window import Line, Window
from peerage_deriver.sessions.turns import Turn
from peerage_domain.text.words import content_words


@lru_cache(maxsize=4096)
def distinctive_words(text: str) -> frozenset[str]:
    """The content words of a text, without the very common ones."""
    return frozenset(content_words(text) - _common_words())


def words_of(lines: Iterable[Line]) -> set[str]:
    return {word for line in lines for word in distinctive_words(line.text)}


def lending_lines(words: set[str], own: list[Line], window: Window) -> list[Line]:
    """For each borrowed word, the nearest line of the window that has it."""
    missing, anchor, lenders = words - words_of(own), window.lines.index(own[0]), []
    for _, line in sorted(enumerate(window.lines), key=lambda pair: abs(pair[0] - anchor)):
        if not missing:
            break
        named = () if line.turn.author == own[0].turn.author else words_of_name(line.turn)
        if lent := missing & {*distinctive_words(line.text), *named}:
            lenders.append(line)
            missing -= lent
    return lenders


def lending_notes(
    words: set[str], text: str, shown: list[ShownNote], avoided: list[ShownNote]
) -> list[ShownNote]:
    """For each borrowed word, the shown note that has it and is most like the text."""
    wording = distinctive_words(text)

    def preference(note: ShownNote) -> tuple[bool, int]:
        return note in avoided, -len(wording & distinctive_words(note.belief.content))

    missing, lenders = set(words), []
    for note in sorted(shown, key=preference) if words else ():
        if lent := missing & distinctive_words(note.belief.content):
            lenders.append(note)
            missing -= lent
    return lenders


@cache
def _common_words() -> set[str]:
    text = (files("peerage_deriver.extraction") / "common_words.txt").read_text("utf-8")
    return content_words(" ".join(line for line in text.splitlines() if not line.startswith("#")))


def words_of_name(speaker: Turn) -> frozenset[str]:
    return distinctive_words(f"{speaker.author_name} {speaker.display_name}")
