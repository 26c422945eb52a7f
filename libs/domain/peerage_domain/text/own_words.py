"""Finds the parts of a message that are not its author's own words."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from peerage_domain.text.ignore_patterns import ignored_spans
from peerage_domain.text.pasted_text import pasted_spans
from peerage_domain.text.words import one_line

Range: TypeAlias = tuple[int, int]

# These open the lines in the readable text of a tool message.
TOOL_CALL = "[Tool call]"
TOOL_RESULT = "[Tool result]"
TOOL_ERROR = "[Tool error]"

_RECALL_NAMES = """memory[-_]context|(?:relevant|recalled|retrieved|user)[-_]memories|memories
    |(?:honcho|peerage|supermemory|mem0|hindsight)[-_](?:memory|memories|context)"""
_RECALL_NAME = re.compile(_RECALL_NAMES, re.I | re.X)
_RECALL_HINT = re.compile("[Mm]emor|[-_]context>")
_RECALL_TO_THE_END = re.compile(r"^[ \t]{0,8}\[(?:Honcho|Peerage) Memory\b", re.M)
_BLOCK_NAMES = (
    _RECALL_NAMES
    + """
    |system[-_](?:reminder|message|note|instructions?)|command-(?:name|message|args)
    |local-command-(?:stdout|stderr|caveat)|bash-(?:input|stdout|stderr)|task-notification
    |user-prompt-submit-hook|session-start-hook|ide_(?:opened_file|selection|diagnostics)
    |environment_(?:context|details)|user_instructions|additional_data|attached_files
    |tool_(?:call|use|result|response|output)|function_(?:calls|results)|think|thinking
    |prior_conversation_history|transcript|conversation[-_]summary|context|source|documents?
    |untrusted[-_]\\w{1,30}|blockquote|pre|script|style"""
)
_BLOCK_TAG = re.compile(rf"<(/?)({_BLOCK_NAMES})(?:\s[^<>\n]{{0,300}})?>", re.I | re.X)
_FILE_NAMES = "prior_memory_file|ai_identity_seed"
_FILE_TAG = re.compile(rf"</?(?:{_FILE_NAMES})>")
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
_WORK_NOTE = re.compile(r"^\[(?:Tool|Git External)\] ?\S.{0,400}", re.M)
_FENCE = re.compile(r"`{3,}|^[ ]{0,3}~{3,}", re.M)


def foreign_spans(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[Range]:
    """In order of their starts. They may overlap."""
    marked, pasted = _marked_and_pasted(content)
    return sorted([*marked, *pasted, *ignored_spans(content, ignore_patterns)])


def pasted_passages(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[tuple[int, str]]:
    """Where each starts, and its text. What is injected or ignored is blanked in it."""
    marked, pasted = _marked_and_pasted(content)
    code = [span for span in marked if _FENCE.match(content, span[0])]
    code = [span for span in code if not _BLOCK_TAG.search(content, *span)]
    visible = blanked(content, [*set(marked) - set(code), *ignored_spans(content, ignore_patterns)])
    runs: list[Range] = []
    for start, end in sorted([*pasted, *code]):
        if runs and not content[runs[-1][1] : start].strip():
            start, end = runs[-1][0], max(runs.pop()[1], end)
        runs.append((start, end))
    return [(start, visible[start:end]) for start, end in runs if visible[start:end].strip()]


def _marked_and_pasted(content: str) -> tuple[list[Range], list[Range]]:
    marked = [*_blocks(content)[0], *(found.span() for found in _ASIDE.finditer(content))]
    marked += [found.span() for found in _FILE_TAG.finditer(content)]
    if chunk := _CHUNK.match(content):
        marked.append(chunk.span())
    # Each rule reads what the ones before it left, so a marker shown in code opens nothing.
    rest = blanked(content, marked)
    if machine := _TO_THE_END.search(rest):
        marked.append((machine.start(), len(content)))
        rest = rest[: machine.start()]
    return marked, [] if is_memory_file(content) else pasted_spans(rest)


def is_memory_file(content: str) -> bool:
    """Whether an agent's notes or persona were uploaded in this message, or end in it."""
    return bool(_FILE_TAG.search(content[:40]) or _FILE_TAG.search(content[-40:]))


def machine_notes(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[str]:
    """An agent's log of what it did: nobody's words, but part of the work."""
    if not content.startswith(("[Tool]", "[Git External]")):
        return []
    return [one_line(note) for note in _WORK_NOTE.findall(without_hidden(content, ignore_patterns))]


def without_hidden(content: str, ignore_patterns: tuple[str, ...]) -> str:
    """Blanks the blocks that a program put in, and what the workspace ignores."""
    return blanked(content, [*_blocks(content)[0], *ignored_spans(content, ignore_patterns)])


def continues(content: str) -> bool:
    """Whether this is a later chunk of a message that a client cut up."""
    chunk = _CHUNK.match(content)
    return chunk is not None and chunk[1] != "1"


def carry(opening: str, chunk: str) -> tuple[str, str]:
    """Blanks what belongs to a block that earlier chunks left open, given by its `opening`.

    Also returns the opening of the block that is open after this chunk, if any.
    """
    prefix = _CHUNK.match(chunk)
    start = prefix.end() if prefix else 0
    joined = opening + chunk[start:]
    blocks, left_open = _blocks(joined)
    machine = _TO_THE_END.search(blanked(joined, blocks))
    if machine:
        left_open = "[CONTEXT SUMMARY]\n"
    if not opening:
        return chunk, left_open
    end = len(joined) if machine and machine.start() == 0 else blocks[0][1]
    return blanked(chunk, [(0, start + end - len(opening))]), left_open


def blanked(content: str, spans: Sequence[Range]) -> str:
    """With line breaks in place of these spans, so that every other place stays where it was."""
    parts, at = [], 0
    for start, end in sorted(spans):
        if end > at:
            parts += [content[at:start], "\n" * (end - max(at, start))]
            at = end
    return "".join([*parts, content[at:]])


def without_injected(content: str) -> str:
    """Less the memory that an agent recalled into it. Code and quotations stay."""
    if not _RECALL_HINT.search(content):
        return content
    spans = [(start, end) for start, end in _blocks(content)[0] if _is_recall(content, start, end)]
    if recalled := _RECALL_TO_THE_END.search(blanked(content, spans)):
        spans.append((recalled.start(), len(content)))
    edges = [0, *(edge for span in sorted(spans) for edge in span), len(content)]
    kept = (content[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return "\n".join(filter(None, kept)) if spans else content


def _is_recall(content: str, start: int, end: int) -> bool:
    tag = _BLOCK_TAG.match(content, start) or _BLOCK_TAG.search(content[max(start, end - 40) : end])
    return bool(tag and _RECALL_NAME.fullmatch(tag[2]))


def _blocks(content: str) -> tuple[list[Range], str]:
    """Fenced code and tagged blocks, and the opening of one that is never closed."""
    tags = list(_BLOCK_TAG.finditer(content))
    last_closed = {tag[2].lower(): tag.start() for tag in tags if tag[1]}
    spans: list[Range] = []
    opened: re.Match[str] | None = None
    depth = 0
    for mark in sorted([*tags, *_FENCE.finditer(content)], key=lambda found: found.start()):
        if opened is not None:
            depth += _nesting(opened, mark)
            if depth == 0:
                spans.append((opened.start(), mark.end()))
                opened = None
        elif mark.re is _FENCE or _opens(mark, last_closed):
            opened, depth = mark, 1
        elif mark[1] and not _is_mention(mark):  # Its opening was in an earlier message.
            spans = [(0, mark.end())]
    if opened is None:
        return spans, ""
    return [*spans, (opened.start(), len(content))], f"{opened[0]}\n"


def _nesting(opened: re.Match[str], mark: re.Match[str]) -> int:
    if opened.re is not mark.re:
        return 0
    if mark.re is _FENCE:
        return -1 if mark[0].lstrip().startswith(opened[0].lstrip()) else 0
    if mark[2].lower() != opened[2].lower():
        return 0
    return -1 if mark[1] else 1


def _opens(tag: re.Match[str], last_closed: dict[str, int]) -> bool:
    """A tag that is never closed opens a block unless a sentence is merely naming it."""
    return not tag[1] and (
        last_closed.get(tag[2].lower(), -1) > tag.start() or not _is_mention(tag)
    )


def _is_mention(tag: re.Match[str]) -> bool:
    before = tag.string[max(0, tag.start() - 2) : tag.start()]
    after = tag.string[tag.end() : tag.end() + 1]
    in_a_sentence = before[:1].isalpha() and before[1:] == " " and after not in ("", "\n", "\r")
    return in_a_sentence or before.endswith("`")
