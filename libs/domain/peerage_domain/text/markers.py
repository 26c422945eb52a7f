"""Recognizes what programs put into messages: tagged blocks, code fences and tool markers."""

import re
from collections.abc import Sequence
from typing import TypeAlias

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
BLOCK_TAG = re.compile(rf"<(/?)({_BLOCK_NAMES})(?:\s[^<>\n]{{0,300}})?>", re.I | re.X)
_FILE_NAMES = "prior_memory_file|ai_identity_seed"
FILE_TAG = re.compile(rf"</?(?:{_FILE_NAMES})>")
FENCE = re.compile(r"`{3,}|^[ ]{0,3}~{3,}", re.M)


def is_memory_file(content: str) -> bool:
    """Whether the message starts or ends an upload of an agent's memory or persona file."""
    return bool(FILE_TAG.search(content[:40]) or FILE_TAG.search(content[-40:]))


def blanked(content: str, spans: Sequence[Range]) -> str:
    """Overwrites these spans with line breaks, so that all other offsets stay the same."""
    parts, at = [], 0
    for start, end in sorted(spans):
        if end > at:
            parts += [content[at:start], "\n" * (end - max(at, start))]
            at = end
    return "".join([*parts, content[at:]])


def without_injected(content: str) -> str:
    """Removes the memory that an agent's plugin added to a message. Code and quotations stay."""
    if not _RECALL_HINT.search(content):
        return content
    spans = [
        (start, end) for start, end in find_blocks(content)[0] if _is_recall(content, start, end)
    ]
    if recalled := _RECALL_TO_THE_END.search(blanked(content, spans)):
        spans.append((recalled.start(), len(content)))
    edges = [0, *(edge for span in sorted(spans) for edge in span), len(content)]
    kept = (content[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return "\n".join(filter(None, kept)) if spans else content


def _is_recall(content: str, start: int, end: int) -> bool:
    tag = BLOCK_TAG.match(content, start) or BLOCK_TAG.search(content[max(start, end - 40) : end])
    return bool(tag and _RECALL_NAME.fullmatch(tag[2]))


def find_blocks(content: str) -> tuple[list[Range], str]:
    """Returns the spans of fenced and tagged blocks, and the opening of one left unclosed."""
    tags = list(BLOCK_TAG.finditer(content))
    last_closed = {tag[2].lower(): tag.start() for tag in tags if tag[1]}
    spans: list[Range] = []
    opened: re.Match[str] | None = None
    depth = 0
    for mark in sorted([*tags, *FENCE.finditer(content)], key=lambda found: found.start()):
        if opened is not None:
            depth += _nesting(opened, mark)
            if depth == 0:
                spans.append((opened.start(), mark.end()))
                opened = None
        elif mark.re is FENCE or _opens(mark, last_closed):
            opened, depth = mark, 1
        elif mark[1] and not _is_mention(mark):  # Its opening was in an earlier message.
            spans = [(0, mark.end())]
    if opened is None:
        return spans, ""
    return [*spans, (opened.start(), len(content))], f"{opened[0]}\n"


def _nesting(opened: re.Match[str], mark: re.Match[str]) -> int:
    if opened.re is not mark.re:
        return 0
    if mark.re is FENCE:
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
