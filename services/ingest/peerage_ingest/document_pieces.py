"""Cuts a document into pieces, so that editing it changes only the pieces near the edit."""

import re
import zlib
from collections.abc import Collection, Iterator
from itertools import pairwise

MAX_PIECE_CHARS = 2000
# A paragraph as long as this always ends a piece. A shorter one, such as a heading, joins others.
PARAGRAPH_CHARS = 100
# No two cuts within a long paragraph are closer than this.
SPACING_CHARS = 400
HASHED_CHARS = 32
# A shorter line, such as a brace or a table's rule, may well recur in other paragraphs.
DISTINCT_LINE_CHARS = 40
_PARAGRAPH = re.compile(r"\n[^\S\n]*+\n\s*+")
# From the best place to cut a long paragraph to the worst.
_BREAKS = tuple(map(re.compile, (r"[.?!।؟]\s++|[。？！]", r"\n\s*+", r"\s++|[，、,]")))


def pieces_of(text: str) -> Iterator[str]:
    """Whether a break ends a piece depends only on the text near it, so edits stay local."""
    for paragraphs in _split(text, _PARAGRAPH, PARAGRAPH_CHARS):
        yield from filter(None, (piece.strip() for piece in _fitted(paragraphs, _BREAKS)))


def passages_of(piece: str) -> set[str]:
    """Its paragraphs and long lines, which stay the same when a neighbour in the piece changes."""
    lines = (line.strip() for line in piece.split("\n"))
    paragraphs = (paragraph.strip() for paragraph in _PARAGRAPH.split(piece))
    return {*paragraphs, *(line for line in lines if len(line) >= DISTINCT_LINE_CHARS)}


def without_passages(piece: str, passages: Collection[str]) -> str:
    if not any(passage in passages for passage in passages_of(piece)):
        return piece
    paragraphs = (
        "\n".join(line for line in paragraph.split("\n") if line.strip() not in passages)
        for paragraph in _PARAGRAPH.split(piece)
        if paragraph.strip() not in passages
    )
    return "\n\n".join(filter(None, paragraphs)).strip()


def _fitted(text: str, breaks: tuple[re.Pattern[str], ...]) -> Iterator[str]:
    if len(text) <= MAX_PIECE_CHARS or not breaks:
        yield from (text[at : at + MAX_PIECE_CHARS] for at in range(0, len(text), MAX_PIECE_CHARS))
        return
    for part in _split(text, breaks[0], SPACING_CHARS):
        yield from _fitted(part, breaks[1:])


def _split(text: str, breaks: re.Pattern[str], spacing: int) -> Iterator[str]:
    return (
        text[start:end] for start, end in pairwise([0, *_cuts(text, breaks, spacing), len(text)])
    )


def _cuts(text: str, breaks: re.Pattern[str], spacing: int) -> list[int]:
    """Chooses the breaks whose hash rank is the highest within `spacing` characters."""
    cuts: list[int] = []
    # The breaks that no later one has outranked, in order of falling rank.
    rivals: list[tuple[int, int]] = []
    last = 0
    for found in breaks.finditer(text):
        at = found.end()
        words = text[max(found.start() - HASHED_CHARS, 0) : found.start()]
        rank = min(at - last, spacing) << 32 | zlib.crc32(words.encode())
        while rivals and rivals[-1][1] < rank:
            beaten, _ = rivals.pop()
            if at - beaten < spacing and cuts[-1:] == [beaten]:
                cuts.pop()
        if at - (rivals[-1][0] if rivals else 0) >= spacing:
            cuts.append(at)
        rivals.append((at, rank))
        last = at
    return cuts
