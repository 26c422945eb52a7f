"""Cuts a message into the passages that are embedded."""

import re
from itertools import compress, count, pairwise
from typing import NamedTuple

from peerage_domain.text.markers import without_injected

# About the 128 tokens that a small embedder reads.
PASSAGE_CHARS = 600

_SENTENCE_END = re.compile(r"\n|[。！？]|(?<=[.!?])\s")
_STRUCTURE = re.compile(r"^[ \t]*(?:[-*+•|]|#+|\d+[.)])(?: |$)|\*\*", re.MULTILINE)
_FENCE = "```"


class LocatedPassage(NamedTuple):
    start: int
    end: int
    text: str
    # Its number among those that are embedded, if it is one.
    chunk: int | None


def pieces_of(text: str) -> list[str]:
    """Splits text into sentences and lines, none of which is longer than a passage."""
    ends = [boundary.end() for boundary in _SENTENCE_END.finditer(text)]
    pieces, start = [], 0
    for end in [*ends, len(text)]:
        while start < end:
            stop = min(end, start + PASSAGE_CHARS)
            if stop < end and (space := text.rfind(" ", start, stop)) > start:
                stop = space
            pieces.append(text[start:stop])
            start = stop
    return pieces


def passages_of(text: str) -> list[str]:
    passages = [""]
    for piece in pieces_of(text):
        if len(passages[-1]) + len(piece) > PASSAGE_CHARS:
            passages.append("")
        passages[-1] += piece
    return [passage.strip() for passage in passages if passage.strip()]


def passages_to_embed(text: str) -> list[str]:
    """Returns the first passage, and the later ones that are prose.

    Lists, tables and code are most of an assistant's words, and so of the embedder's work. They
    are left to keyword search, which reads the whole message.
    """
    passages = passages_of(text)
    return list(compress(passages, _which_are_embedded(passages)))


def located_passages(content: str) -> list[LocatedPassage]:
    """Returns the passages that the index made of this content, each with its offsets."""
    passages, chunks = passages_of(without_injected(content)), count()
    located, end = [], 0
    for passage, embedded in zip(passages, _which_are_embedded(passages), strict=False):
        # Injected recall may have been cut from the middle of it, so each line is looked for.
        starts = []
        for line in filter(None, map(str.strip, passage.split("\n"))):
            starts.append(content.index(line, end))
            end = starts[-1] + len(line)
        located.append(LocatedPassage(starts[0], end, passage, next(chunks) if embedded else None))
    return located


def _which_are_embedded(passages: list[str]) -> list[bool]:
    embedded, in_code = [True], False
    for before, passage in pairwise(passages):
        in_code ^= before.count(_FENCE) % 2 == 1
        embedded.append(not (in_code or _FENCE in passage or _STRUCTURE.search(passage)))
    return embedded
