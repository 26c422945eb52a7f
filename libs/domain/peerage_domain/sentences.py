"""Finds the sentences that are a message's author's own words, with their exact places."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peerage_domain.markers import foreign_spans

MAX_SENTENCE_CHARS = 600

_BOUNDARY = re.compile(r"""\n|[。！？]|(?<![.!?…])[.!?…]+["'”’)]?(?=\s|$)""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|vs|jr|sr|e\.g|i\.e|[ap]\.m)|\b[A-HJ-Z])$", re.I
)
_LIST_MARK = re.compile(r"\s*(?:[-*•§]\s+)?")


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    text: str


def own_sentences(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[Sentence]:
    """Leaves out code, quotations, pasted text and what agents inject."""
    found: list[Sentence] = []
    at = 0
    for start, end in [*foreign_spans(content, ignore_patterns), (len(content), len(content))]:
        found += _split(content, at, start)
        at = max(at, end)
    return found


def sentences(content: str) -> list[Sentence]:
    return list(_split(content, 0, len(content)))


def _split(content: str, start: int, end: int) -> Iterator[Sentence]:
    at = start
    for boundary in _BOUNDARY.finditer(content, start, end):
        before = content[max(at, boundary.start() - 5) : boundary.start()]
        if boundary[0] == "." and _ABBREVIATION.search(before):
            continue
        yield from _trimmed(content, at, boundary.end())
        at = boundary.end()
    yield from _trimmed(content, at, end)


def _trimmed(content: str, start: int, end: int) -> Iterator[Sentence]:
    """A run with no full stop is cut at spaces, so that any sentence fits in a prompt."""
    while start < end:
        lead = _LIST_MARK.match(content, start, end)
        start = lead.end() if lead else start
        stop = min(end, start + MAX_SENTENCE_CHARS)
        if stop < end and (space := content.rfind(" ", start, stop)) > start:
            stop = space
        text = content[start:stop].rstrip()
        if any(character.isalnum() for character in text):
            yield Sentence(start, start + len(text), text)
        start = stop
