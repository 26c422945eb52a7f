"""The evidence itself as an answer, for when no model writes one: a few lines, best first."""

import re

from peerage_dialectic.evidence import lines as wording
from peerage_dialectic.evidence.entries import Dossier, Entry
from peerage_dialectic.evidence.first_search import is_broad
from peerage_dialectic.evidence.small_talk import is_small_talk
from peerage_domain.text.words import content_words

NO_EVIDENCE = "Nothing in memory bears on this question."
MAX_LINES = 3
MAX_PROFILE_LINES = 6
LEAST_RELEVANCE = 0.6
# Some clients keep only the first 600 characters, which should hold several lines.
LINE_TOKENS = 45

_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。\uff01\uff1f])")
_QUESTION_MARKS = ("?", "\uff1f")


def digest(dossier: Dossier, query: str, peer: str, why: str) -> tuple[str, set[int]]:
    """The text, and the numbers that it cites."""
    if not dossier.entries:
        return NO_EVIDENCE, set()
    wanted = content_words(query) - content_words(peer)
    choose = _for_a_profile if is_broad(query, peer) else _for_a_question
    nearest = dossier.entries[0]
    chosen = (
        choose(dossier.entries, wanted)
        or _telling(dossier.entries, wanted, MAX_LINES)
        or [(nearest, nearest.text)]
    )
    lines = [f"From memory ({why}):", *(_line(entry, text, query) for entry, text in chosen)]
    return "\n".join(lines), {entry.number for entry, _ in chosen}


def _for_a_profile(entries: list[Entry], wanted: set[str]) -> list[tuple[Entry, str]]:
    held = [e for e in entries if not e.item.HasField("message") or _matches(e.text, wanted)]
    return _telling(held, wanted, MAX_PROFILE_LINES)


def _for_a_question(entries: list[Entry], wanted: set[str]) -> list[tuple[Entry, str]]:
    """The best hits. Those with a word of the question lead, and two of them are enough."""
    near = [
        entry
        for entry in entries
        if entry.item.relevance >= LEAST_RELEVANCE
        or (not entry.item.HasField("message") and _matches(entry.text, wanted))
    ]
    near.sort(key=lambda entry: (not _matches(entry.text, wanted), not entry.item.relevance))
    chosen = _telling(near, wanted, MAX_LINES)
    matching = [(entry, text) for entry, text in chosen if _matches(text, wanted)]
    return matching if len(matching) > 1 else chosen


def _telling(entries: list[Entry], wanted: set[str], most: int) -> list[tuple[Entry, str]]:
    """The first that tell something new, each with the words that do."""
    chosen: list[tuple[Entry, str]] = []
    for entry in entries:
        if len(chosen) == most:
            break
        if any(_retells(entry, other) for other, _ in chosen):
            continue
        text = _statements(entry.text) if _stands_alone(entry) else entry.text
        # Without its question, a message that matched only by asking has nothing to do with it.
        if text and (_matches(text, wanted) or not _matches(entry.text, wanted)):
            chosen.append((entry, text))
    return chosen


def _stands_alone(entry: Entry) -> bool:
    return entry.item.HasField("message") and not entry.item.HasField("question")


def _matches(text: str, wanted: set[str]) -> bool:
    return bool(wanted & content_words(text))


def _statements(message: str) -> str:
    """Less its questions, its pleasantries and the marks of sentences that are shown elsewhere."""
    sentences = dict.fromkeys(part.strip(" …") for part in _SENTENCE_END.split(message))
    return " ".join(filter(_is_a_statement, sentences))


def _is_a_statement(sentence: str) -> bool:
    return not is_small_talk(sentence) and not sentence.endswith(_QUESTION_MARKS)


def _retells(one: Entry, other: Entry) -> bool:
    """Whether one is a message and the other a model's wording of it."""
    if one.item.HasField("message") == other.item.HasField("message"):
        return False
    if wording.is_verbatim(one.item) or wording.is_verbatim(other.item):
        return False  # The dossier has already cut that sentence from the message.
    return bool(wording.messages_behind(one.item) & wording.messages_behind(other.item))


def _line(entry: Entry, text: str, query: str) -> str:
    text = wording.excerpt(text, query, LINE_TOKENS)
    return f"- {wording.statement(entry.item, text)} ({entry.notes}) [{entry.number}]"
