"""Checks a note's names against the words that it came from, allowing for typos and inflection."""

import calendar
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from rapidfuzz.distance import DamerauLevenshtein

from peerage_domain.text.words import FUNCTION_WORDS, content_words

LETTERS_PER_TYPO = 4
STEM_LETTERS = 5

_WORD = re.compile(r"[^\W\d_]+")
_OPENS_A_SENTENCE = re.compile(r"""(?:^|[.!?:;"“«(]) ?$""")
# Its dates are checked as dates, and a note may write "next month" out.
_CALENDAR = {name.casefold() for name in (*calendar.month_name, *calendar.day_name)}
_GERMAN = re.compile(r"\b(?:der|das|und|ist|hat|nicht|ein|eine[mnr]?|mit|für|ich|mein\w*|zu)\b")
_BEFORE_A_GERMAN_NAME = re.compile(r"\b(?:in|aus|nach|heißt|namens) $")


def names_in(text: str, entities: Iterable[str] = (), source: str = "") -> list[str]:
    """Capitalised words, and the entities that the text holds, for scripts without capitals."""
    german = len(set(_GERMAN.findall(f"{text} {source}".casefold()))) >= 2
    names = [entity for entity in entities if _folded(entity) in _folded(text)]
    runs: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        before = text[max(0, word.start() - 8) : word.start()]
        # German capitalises every noun.
        named = _BEFORE_A_GERMAN_NAME.search(before) if german else True
        plain = word[0].casefold() in _CALENDAR | FUNCTION_WORDS
        if word[0][0].isupper() and named and not (plain or _OPENS_A_SENTENCE.search(before)):
            goes_on = runs and text[runs[-1][1] : word.start()] == " "
            runs.append((runs.pop()[0] if goes_on else word.start(), word.end()))
    return [*names, *(text[start:end] for start, end in runs)]


@lru_cache(maxsize=32)
def vocabulary_of(text: str) -> "Vocabulary":
    """Each of a window's notes is checked against the same long texts."""
    return Vocabulary(text)


class Vocabulary:
    """The words of a text, for finding another's among them."""

    def __init__(self, text: str) -> None:
        self._text = _folded(text)
        words = _WORD.findall(self._text)
        runs = (words[at : at + length] for length in (2, 3, 4) for at in range(len(words) - 1))
        self._initials = {"".join(word[0] for word in run) for run in runs}
        self._words = {*words, *(one + other for one, other in pairwise(words))}

    def has(self, word: str) -> bool:
        word = _folded(word)
        if word in self._words or (not word.isascii() and word in self._text):
            return True
        return word.isalpha() and any(_resembles(word, other) for other in self._words)

    def has_name(self, name: str) -> bool:
        if name.isupper() and _folded(name) in self._initials:
            return True
        # A short name may be the stem of a longer form, as "Go" is of "golang".
        if 1 < len(name) < 4 and any(word.startswith(_folded(name)) for word in self._words):
            return True
        words = _WORD.findall(name)
        initials = "".join(_folded(word)[0] for word in words)
        if len(words) > 1 and {initials, f"{initials}c", f"{initials}a"} & self._words:  # NYC, USA
            return True
        # A label such as "Lakeside clinic" may add a plain noun to the name.
        proper = [word for word in words if word[0].isupper()] or words
        return all(self.has(word) for word in proper if content_words(word))


def _resembles(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    if len(short) < 3 or short in FUNCTION_WORDS:
        return False
    if long.startswith(short) and (len(short) >= 4 or len(long) - len(short) <= 1):
        return True
    if len(short) > STEM_LETTERS and short[:-1] in long:
        return True
    typos = min(len(long) // LETTERS_PER_TYPO, 2) if word[0] == other[0] else len(short) // 7
    return DamerauLevenshtein.distance(word, other, score_cutoff=typos) <= typos


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
