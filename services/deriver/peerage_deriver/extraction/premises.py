"""Finds where a note took the words that its own sentences lack.

Whatever lent a word becomes part of the note's support, so that erasing it takes the note too.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

from peerage_deriver.extraction.shown_notes import Remembered
from peerage_deriver.extraction.window import Line, Window
from peerage_domain.text.words import content_words


@lru_cache(maxsize=4096)
def telling_words(text: str) -> frozenset[str]:
    """Content words, less those that only frame a fact."""
    return frozenset(content_words(text) - _common_words())


def words_of(lines: Iterable[Line]) -> set[str]:
    return {word for line in lines for word in telling_words(line.text)}


def lending_lines(words: set[str], own: list[Line], window: Window) -> list[Line]:
    """For each word that the window has elsewhere, the nearest line with it."""
    missing, anchor, lenders = words - words_of(own), window.lines.index(own[0]), []
    for _, line in sorted(enumerate(window.lines), key=lambda pair: abs(pair[0] - anchor)):
        if not missing:
            break
        named = () if line.turn.author == own[0].turn.author else _name_of(line)
        if lent := missing & {*telling_words(line.text), *named}:
            lenders.append(line)
            missing -= lent
    return lenders


def lending_notes(
    words: set[str], text: str, shown: list[Remembered], avoided: list[Remembered]
) -> list[Remembered]:
    """For each word, the remembered note with it that is most like the text."""
    wording = telling_words(text)

    def preference(note: Remembered) -> tuple[bool, int]:
        return note in avoided, -len(wording & telling_words(note.belief.content))

    missing, lenders = set(words), []
    for note in sorted(shown, key=preference) if words else ():
        if lent := missing & telling_words(note.belief.content):
            lenders.append(note)
            missing -= lent
    return lenders


def _name_of(line: Line) -> frozenset[str]:
    return telling_words(f"{line.turn.author_name} {line.turn.display_name}")


@cache
def _common_words() -> set[str]:
    text = (files("peerage_deriver.extraction") / "common_words.txt").read_text("utf-8")
    return content_words(" ".join(line for line in text.splitlines() if not line.startswith("#")))
