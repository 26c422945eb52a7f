"""Detects a model's summary that loops, or that is really a refusal or an apology."""

import re
from collections import Counter
from collections.abc import Sequence

from peerage_domain.text.words import content_words, one_line

# A rewrite keeps a quarter of the earlier summary's words, or this many of a long one's.
_KEPT_WORDS = 16
# One that words everything afresh says as much as the earlier one, or has this many words.
_FRESH_WORDS = 40
# A refusal has few words that the conversation also has.
_LEAST_REUSED = 3
_NAME = re.compile(r"[A-Z\d]\w*")


def covers(summary: str, earlier: str, lines: Sequence[str], *, translated: bool) -> bool:
    """Whether `summary` reuses enough words of the earlier one and the new lines to be real."""
    words, before, new = _words(summary), _words(earlier), _words("\n".join(lines))
    if before and len(words & before) >= min(len(before) / 4, _KEPT_WORDS):
        return True
    if len(words) < min(len(before), _FRESH_WORDS):
        return False
    if translated:  # Only names and numbers are written as they were.
        source = content_words("\n".join([earlier, *lines]))
        if before and len(words) < _FRESH_WORDS:  # A refusal may name the speaker too.
            return len(source & content_words(" ".join(_NAME.findall(summary)))) > 1
        return bool(source & content_words(summary))
    reused = len(words & (before | new))
    return reused >= len(words) / 3 and reused >= min(len(new) // 2, _LEAST_REUSED)


def _words(text: str) -> set[str]:
    """Drops short words in scripts that have capitals, since every text shares those."""
    return {word for word in content_words(text) if len(word) > 3 or word == word.upper()}


def loops(text: str) -> bool:
    """Whether a model got stuck repeating itself. It counts characters, so any script will do."""
    plain = one_line(text.casefold())
    runs = Counter(plain[at : at + 40] for at in range(len(plain) - 40))
    return runs.total() > 100 and len(runs) < runs.total() / 2
