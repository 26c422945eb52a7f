"""The evidence itself as an answer, for when no model writes one."""

from peerage_dialectic.evidence import wording
from peerage_dialectic.evidence.dossier import Dossier, Entry

NO_EVIDENCE = "Nothing in memory bears on this question."
MAX_LINES = 8
# Some clients keep only the first 600 characters, which should hold several lines.
LINE_TOKENS = 45


def digest(dossier: Dossier, query: str, why: str) -> tuple[str, set[int]]:
    """The text, and the numbers that it cites."""
    if not dossier.entries:
        return NO_EVIDENCE, set()
    chosen: list[Entry] = []
    for entry in dossier.entries:
        if len(chosen) < MAX_LINES and not any(_retells(entry, other) for other in chosen):
            chosen.append(entry)
    lines = [f"From memory ({why}):", *(_line(entry, query) for entry in chosen)]
    return "\n".join(lines), {entry.number for entry in chosen}


def _retells(one: Entry, other: Entry) -> bool:
    """Whether one is a message and the other a model's wording of it."""
    if one.item.HasField("message") == other.item.HasField("message"):
        return False
    if wording.is_verbatim(one.item) or wording.is_verbatim(other.item):
        return False  # The dossier has already cut that sentence from the message.
    return bool(wording.messages_behind(one.item) & wording.messages_behind(other.item))


def _line(entry: Entry, query: str) -> str:
    text = wording.excerpt(entry.text, query, LINE_TOKENS)
    return f"- {wording.statement(entry.item, text)} ({entry.notes}) [{entry.number}]"
