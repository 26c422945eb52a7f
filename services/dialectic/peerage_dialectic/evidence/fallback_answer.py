"""Answers with a few lines of the best evidence, for when no model writes an answer."""

from peerage_dialectic.evidence import lines
from peerage_dialectic.evidence.evidence_set import EvidenceEntry, EvidenceSet
from peerage_dialectic.evidence.first_search import is_broad
from peerage_dialectic.evidence.small_talk import is_small_talk
from peerage_domain.text.words import content_words

NO_EVIDENCE = "Nothing in memory bears on this question."
MAX_LINES = 3
MAX_PROFILE_LINES = 6
LEAST_RELEVANCE = 0.6
# Some clients keep only the first 600 characters, which should hold several lines.
LINE_TOKENS = 45

_QUESTION_MARKS = ("?", "\uff1f")


def fallback_answer(evidence: EvidenceSet, query: str, peer: str, why: str) -> tuple[str, set[int]]:
    """Returns the text, and the numbers that it cites."""
    if not evidence.entries:
        return NO_EVIDENCE, set()
    wanted = content_words(query) - content_words(peer)
    choose = _for_a_profile if is_broad(query, peer) else _for_a_question
    nearest = evidence.entries[0]
    chosen = (
        choose(evidence.entries, wanted)
        or _informative(evidence.entries, wanted, MAX_LINES)
        or [(nearest, nearest.text)]
    )
    answer_lines = [f"From memory ({why}):", *(_line(entry, text, query) for entry, text in chosen)]
    return "\n".join(answer_lines), {entry.number for entry, _ in chosen}


def _for_a_profile(
    entries: list[EvidenceEntry], wanted: set[str]
) -> list[tuple[EvidenceEntry, str]]:
    held = [e for e in entries if not e.item.HasField("message") or _matches(e.text, wanted)]
    return _informative(held, wanted, MAX_PROFILE_LINES)


def _for_a_question(
    entries: list[EvidenceEntry], wanted: set[str]
) -> list[tuple[EvidenceEntry, str]]:
    """The best hits. If two or more share a word with the question, only those are used."""
    near = [
        entry
        for entry in entries
        if entry.item.relevance >= LEAST_RELEVANCE
        or (not entry.item.HasField("message") and _matches(entry.text, wanted))
    ]
    near.sort(key=lambda entry: (not _matches(entry.text, wanted), not entry.item.relevance))
    chosen = _informative(near, wanted, MAX_LINES)
    matching = [(entry, text) for entry, text in chosen if _matches(text, wanted)]
    return matching if len(matching) > 1 else chosen


def _informative(
    entries: list[EvidenceEntry], wanted: set[str], most: int
) -> list[tuple[EvidenceEntry, str]]:
    """The first entries that add information, each with the text to show for it."""
    chosen: list[tuple[EvidenceEntry, str]] = []
    for entry in entries:
        if len(chosen) == most:
            break
        if any(_same_source(entry, other) for other, _ in chosen):
            continue
        text = _statements(entry.text) if _stands_alone(entry) else entry.text
        # Skip a message that matched only through a question in it, which has now been removed.
        if text and (_matches(text, wanted) or not _matches(entry.text, wanted)):
            chosen.append((entry, text))
    return chosen


def _stands_alone(entry: EvidenceEntry) -> bool:
    return entry.item.HasField("message") and not entry.item.HasField("question")


def _matches(text: str, wanted: set[str]) -> bool:
    return bool(wanted & content_words(text))


def _statements(message: str) -> str:
    """Removes a message's questions and pleasantries, and the "…" left for shown excerpts."""
    sentences = dict.fromkeys(part.strip(" …") for part in lines.SENTENCE_END.split(message))
    return " ".join(filter(_is_a_statement, sentences))


def _is_a_statement(sentence: str) -> bool:
    return not is_small_talk(sentence) and not sentence.endswith(_QUESTION_MARKS)


def _same_source(one: EvidenceEntry, other: EvidenceEntry) -> bool:
    """Whether one entry is a message and the other a note that was written from it."""
    if one.item.HasField("message") == other.item.HasField("message"):
        return False
    if lines.is_excerpt(one.item) or lines.is_excerpt(other.item):
        return False  # The evidence set has already cut that excerpt from the message.
    return bool(lines.messages_behind(one.item) & lines.messages_behind(other.item))


def _line(entry: EvidenceEntry, text: str, query: str) -> str:
    text = lines.snippet(text, query, LINE_TOKENS)
    return f"- {lines.statement(entry.item, text)} ({entry.labels}) [{entry.number}]"
