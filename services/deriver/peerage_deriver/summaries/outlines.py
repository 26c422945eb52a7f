"""The structured form of a summary, for long agent work: fixed headings with lines under each."""

import re
from typing import TypeAlias

from peerage_deriver.summaries import extractive
from peerage_models.tokens import count_tokens

Outline: TypeAlias = dict[str, list[str]]

SECTIONS = (
    "goal",
    "constraints",
    "done",
    "current_state",
    "blockers",
    "decisions",
    "resolved_questions",
    "files",
    "critical_context",
    "next_steps",
)
# What was asked for first matters as much as what came last; elsewhere the newest lines win.
_KEEP_BOTH_ENDS = ("goal", "constraints", "decisions", "critical_context")
MOST_LINES = {"current_state": 3, "next_steps": 8, "blockers": 8}

_HEADING = re.compile(
    rf"[#*\d. ]{{0,12}}({'|'.join(SECTIONS).replace('_', '[ _]')})s?\**(?::\**(.*)|\s*)", re.I
)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,3}[.)])\s+")
_NOTHING = re.compile(r"\W{0,3}(?:none|n/a|nothing)?\W{0,3}", re.I)


def is_outline(text: str) -> bool:
    return text.startswith("## ") and bool(_HEADING.fullmatch(text.partition("\n")[0]))


def parse(text: str) -> Outline:
    """Reads headings as models write them. Empty if there is none."""
    outline: Outline = {}
    items: list[str] = []
    for line in map(str.strip, text.splitlines()):
        if heading := _HEADING.fullmatch(line):
            items = outline.setdefault(heading[1].casefold().replace(" ", "_"), [])
            line = (heading[2] or "").strip()
        if not _NOTHING.fullmatch(item := _BULLET.sub("", line)):
            items.append(item)
    return {name: outline[name] for name in SECTIONS if outline.get(name)}


def render(outline: Outline, max_tokens: int) -> str:
    """Short sections are kept whole; long ones share the room that is left."""
    sizes = {
        name: sum(count_tokens(i) + 2 for i in items) for name, items in outline.items() if items
    }
    room, kept = max_tokens - 5 * len(sizes), {}
    for at, name in enumerate(sorted(sizes, key=sizes.__getitem__)):
        share = room // (len(sizes) - at)
        lines = [f"- {item}" for item in dict.fromkeys(outline[name])]
        if name in _KEEP_BOTH_ENDS:
            kept[name] = extractive.ends(lines, share)
        else:
            kept[name] = extractive.leading(lines[::-1], share)[::-1]
        room -= sum(count_tokens(line) + 1 for line in kept[name])
    return "\n\n".join(
        "\n".join([f"## {name.replace('_', ' ').capitalize()}", *kept[name]])
        for name in SECTIONS
        if kept.get(name)
    )


def outline_of(summary: str) -> Outline:
    """A summary that is not in this form is carried over as context."""
    if is_outline(summary):
        return parse(summary)
    return {"critical_context": [line for line in summary.splitlines() if line]}


def merged(older: Outline, newer: Outline) -> Outline:
    """Both cover the session from its start, so only the newer knows how things stand."""
    return {
        name: newer.get(name, [])
        if name in MOST_LINES
        else older.get(name, []) + newer.get(name, [])
        for name in SECTIONS
    }
