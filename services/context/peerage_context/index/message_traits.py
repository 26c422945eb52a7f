"""Classifies a message into a few flags. The index stores them, so ranking needs no text."""

import re
from enum import IntFlag

from peerage_context.index.passages import PASSAGE_CHARS
from peerage_domain.text.sentences import sentences
from peerage_models.scorer.classifier import Label
from peerage_models.scorer.clauses import score_clauses

# Only the start of a message is read, which bounds the work for a long one.
READ_CHARS = 2000
# Lower than for a place on the card, since a wrong guess here only adds to a score.
LEAST_CERTAINTY = 0.25


class Trait(IntFlag):
    # Its author speaks of themselves, and not only as someone who is glad to help.
    PERSONAL = 1
    # It is short, and tells what its author likes, avoids or wants done from now on.
    PREFERENCE = 2
    # It asks something, so the next turn may be an answer that does not repeat the subject.
    ASKS = 4
    # 8 is not used, though an index that 0.1.0 wrote may hold it.
    # It runs past one passage: an essay, a listing or a pasted text, more than a remark.
    LONG = 16


_PREFERENCES = Label.PREFERENCE, Label.AVERSION, Label.DIRECTIVE, Label.VITAL
_ASKS, _ASKS_OR_LONG = int(Trait.ASKS), int(Trait.ASKS | Trait.LONG)


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.MULTILINE)


_COURTESY = r"""
    (?:'m|\ am|'d\ be|'ll\ be|\ would\ be)?\ (?:so\ |really\ )?
    (?:glad|happy|sorry|here|sure|delighted|thrilled|hope|apologi[sz]e|understand|see|agree|bet
      |can\ help|recommend|suggest)\b
"""
_PATTERNS = {
    Trait.PERSONAL: _any_of(rf"\b(?:i\b(?!{_COURTESY}|\.)|my\b|we\b|our\b)"),
    Trait.ASKS: _any_of(r"[?？]"),
}


def traits_of(text: str) -> Trait:
    """Returns every trait but PREFERENCE, which takes far longer to detect."""
    opening = text[:READ_CHARS].lower().replace("’", "'")
    found = sum(trait for trait, pattern in _PATTERNS.items() if pattern.search(opening))
    return Trait(found + Trait.LONG * (len(text) > PASSAGE_CHARS))


def states_preference(text: str) -> bool:
    """Whether the scorer finds a preference, a directive or a vital fact in a short text."""
    if len(text) > PASSAGE_CHARS:
        return False
    ratings = (score_clauses(sentence).rating for sentence in sentences(text))
    return any(
        rating.label in _PREFERENCES and rating.certainty >= LEAST_CERTAINTY for rating in ratings
    )


def values_with(trait: Trait) -> list[int]:
    """Returns every value that has this bit set, because the index matches values, not bits."""
    return [bits for bits in range(2 * max(Trait)) if bits & trait]


def is_question(traits: int) -> bool:
    """An essay that happens to hold a question mark is not one."""
    return traits & _ASKS_OR_LONG == _ASKS
