"""Separates an author's own words from what was pasted, quoted or added by a program."""

import re

from peerage_deriver.sessions.pasted_text import pasted_spans
from peerage_domain.text.ignore_patterns import ignored_spans
from peerage_domain.text.markers import (
    BLOCK_TAG,
    FENCE,
    FILE_TAG,
    Range,
    blanked,
    find_blocks,
    is_memory_file,
)
from peerage_domain.text.sentences import Sentence, sentences_between
from peerage_domain.text.words import one_line

_CHUNK = re.compile(r"\[(?:continued|Part (\d{1,4})/\d{1,4})\] ?")
# What follows one of these, to the end of the message, was written by a machine.
_TO_THE_END = re.compile(
    r"""^[ \t]{0,8}(?:\[CONTEXT\ (?:COMPACTION|SUMMARY) | \[(?:Honcho|Peerage)\ Memory\b
    | This\ session\ is\ being\ continued\ from\ a\ previous\ conversation
    | Another\ language\ model\ started\ to\ solve\ this\ problem
    | Caveat:\ The\ messages\ below\ were\ generated
    | Review\ the\ conversation\ above\ and | \#\ AGENTS\.md\ instructions\ for
    | \[(?:Tool|Git\ External|Session\ ended)\]
    | \[(?:SYSTEM|IMPORTANT):\ (?:The\ user\ has|You\ are\ running|Background\ process))""",
    re.M | re.X,
)
_ASIDE = re.compile(
    r"""\[(?:System\ note|SYSTEM|System):[^\[\]]{0,2000}\]?
    | \[(?:Request\ interrupted|Pasted\ text|Image\ \#|Replying\ to|The\ user\ sent)
      [^\[\]]{0,2000}\]""",
    re.X,
)
_WORK_LOG_LINE = re.compile(r"^\[(?:Tool|Git External)\] ?\S.{0,400}", re.M)


def foreign_spans(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[Range]:
    """The spans that are not the author's own words, sorted by start. They may overlap."""
    marked, pasted = _marked_and_pasted(content)
    return sorted([*marked, *pasted, *ignored_spans(content, ignore_patterns)])


def pasted_passages(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[tuple[int, str]]:
    """The offset and text of each pasted passage, with injected and ignored text blanked."""
    marked, pasted = _marked_and_pasted(content)
    code = [span for span in marked if FENCE.match(content, span[0])]
    code = [span for span in code if not BLOCK_TAG.search(content, *span)]
    visible = blanked(content, [*set(marked) - set(code), *ignored_spans(content, ignore_patterns)])
    runs: list[Range] = []
    for start, end in sorted([*pasted, *code]):
        if runs and not content[runs[-1][1] : start].strip():
            start, end = runs[-1][0], max(runs.pop()[1], end)
        runs.append((start, end))
    return [(start, visible[start:end]) for start, end in runs if visible[start:end].strip()]


def _marked_and_pasted(content: str) -> tuple[list[Range], list[Range]]:
    marked = [*find_blocks(content)[0], *(found.span() for found in _ASIDE.finditer(content))]
    marked += [found.span() for found in FILE_TAG.finditer(content)]
    if chunk := _CHUNK.match(content):
        marked.append(chunk.span())
    # Each rule reads only what earlier rules left, so a marker that is quoted in code is ignored.
    rest = blanked(content, marked)
    if machine := _TO_THE_END.search(rest):
        marked.append((machine.start(), len(content)))
        rest = rest[: machine.start()]
    return marked, [] if is_memory_file(content) else pasted_spans(rest)


def work_log_lines(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[str]:
    """The lines in which an agent's plugin logged what it did, for structured summaries."""
    if not content.startswith(("[Tool]", "[Git External]")):
        return []
    return [
        one_line(note) for note in _WORK_LOG_LINE.findall(without_hidden(content, ignore_patterns))
    ]


def without_hidden(content: str, ignore_patterns: tuple[str, ...]) -> str:
    """Blanks the blocks that a program put in, and what the workspace ignores."""
    return blanked(content, [*find_blocks(content)[0], *ignored_spans(content, ignore_patterns)])


def is_continuation(content: str) -> bool:
    """Whether this is a later chunk of a message that a client cut up."""
    chunk = _CHUNK.match(content)
    return chunk is not None and chunk[1] != "1"


def blank_open_block(opening: str, chunk: str) -> tuple[str, str]:
    """Blanks what belongs to a block that earlier chunks left open, given by its `opening`.

    Also returns the opening of the block that is open after this chunk, if any.
    """
    prefix = _CHUNK.match(chunk)
    start = prefix.end() if prefix else 0
    joined = opening + chunk[start:]
    blocks, left_open = find_blocks(joined)
    machine = _TO_THE_END.search(blanked(joined, blocks))
    if machine:
        left_open = "[CONTEXT SUMMARY]\n"
    if not opening:
        return chunk, left_open
    end = len(joined) if machine and machine.start() == 0 else blocks[0][1]
    return blanked(chunk, [(0, start + end - len(opening))]), left_open


def own_sentences(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[Sentence]:
    """Leaves out code, quotations, pasted text and what agents inject."""
    found: list[Sentence] = []
    at = 0
    for start, end in [*foreign_spans(content, ignore_patterns), (len(content), len(content))]:
        found += sentences_between(content, at, start)
        at = max(at, end)
    return found
