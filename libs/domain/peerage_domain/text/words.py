"""Reduces a text to the words that carry its meaning, for comparing texts."""

import re

from py_rust_stemmers import SnowballStemmer

_STEMMER = SnowballStemmer("english")
# Thai, Lao, kana, Chinese characters and Hangul, which are read without regard to spaces.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")

FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can
    could d did do does doing don for from had has have having he her here hers herself him himself
    his how i if in into is it its just ll m me more most my myself no not now of on or our ours
    out re s she should so some such t than that the their theirs them themselves then there these
    they this those to too up us ve very was we were what when where which while who why will with
    would you your yours""".split()  # noqa: SIM905
)


def content_words(text: str) -> set[str]:
    """Stems, and pairs of characters for scripts that are written without spaces."""
    found: set[str] = set()
    for run, word in _TOKEN.findall(text.casefold()):
        if run:
            found.update(run[at : at + 2] for at in range(max(1, len(run) - 1)))
        elif word not in FUNCTION_WORDS:
            found.add(_STEMMER.stem_word(word))
    return found


def one_line(text: str) -> str:
    return " ".join(text.split())


def without_subject(text: str, name: str) -> str:
    """Removes the peer's name from the start, since it makes all their conclusions look alike."""
    opening = re.match(rf"{re.escape(name)}(?:['’]s)?\s+(?=\S)", text, re.IGNORECASE)
    return text[opening.end() :] if opening else text
