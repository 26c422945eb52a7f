"""Finds the sentences that are a message's author's own words, with their exact places."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peerage_domain.markers import foreign_spans

MAX_SENTENCE_CHARS = 600

_BOUNDARY = re.compile(
    r"""[\n\r\u2028]+|[。！？؟।]+[」”]?|(?<![.!?…])[.!?…]+["'”’)*]{0,2}(?=\s|$)"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|vs|jr|sr|e\.g|i\.e|[ap]\.m|u\.s|ph\.d|approx"
    r"|mt|sra|z\.b|jan|feb|aug|sept?|oct|nov|dec)"
    r"|(?<![^\s.])(?-i:[A-HJ-Z])|^\s*\d\d?)$",
    re.I,
)
_FIRM = re.compile(r"\b(?:Inc|Ltd|Corp|Co|etc)$")
_LIST_MARK = re.compile(r"[\s\ufeff]*(?:(?:[-*•]|\d\d?[.)])\s+(?:\[[ x]\]\s+)?)?")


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
        before = content[max(at, boundary.start() - 8) : boundary.start()]
        if boundary[0] == "." and _abbreviates(
            before, content[boundary.end() : boundary.end() + 4]
        ):
            continue
        yield from _trimmed(content, at, boundary.end())
        at = boundary.end()
    yield from _trimmed(content, at, end)


def _abbreviates(before: str, after: str) -> bool:
    """Whether a full stop ends only a word. "I code in C. My sister..." is two sentences."""
    if _FIRM.search(before):
        return after[1:2].islower()
    return bool(_ABBREVIATION.search(before)) and not after.startswith(
        (" I ", " I'", " My ", " We ")
    )


def _trimmed(content: str, start: int, end: int) -> Iterator[Sentence]:
    """A run with no full stop is cut at spaces, so that any sentence fits in a prompt."""
    while start < end:
        lead = _LIST_MARK.match(content, start, end)
        start = lead.end() if lead else start
        stop = min(end, start + MAX_SENTENCE_CHARS)
        if (
            stop < end
            and (space := content.rfind(" ", start, stop)) > start + MAX_SENTENCE_CHARS // 2
        ):
            stop = space
        text = content[start:stop].rstrip()
        if any(character.isalnum() for character in text):
            yield Sentence(start, start + len(text), text)
        start = stop
