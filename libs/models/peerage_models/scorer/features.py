"""Turns text in any script into the features that the scorer weighs."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from peerage_domain.text.words import UNSPACED

# Indic vowel signs are not word characters to `re`, so their blocks are named.
_TOKEN = re.compile(rf"[{UNSPACED}?$€£%]|(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+")
# People leave out accents and apostrophes as they type, so the scorer never sees them.
_IGNORED = re.compile("[\u0300-\u036f\u064b-\u0655'’‘]")
_NUMBER = re.compile(r"\d+")
_LONGEST_WORD = 24


def tokens(text: str) -> list[str]:
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text.casefold().replace("؟", "?")))
    found = _TOKEN.findall(_NUMBER.sub("0", unicodedata.normalize("NFC", bare)))
    return [token[:_LONGEST_WORD] for token in found]


def features(words: list[str]) -> list[str]:
    """Words, runs of two and three, how the text opens and ends, and pieces of each word."""
    edged = ["^", *words, "$$"]
    found = [f"#{min(len(words).bit_length(), 4)}", *words]
    found += [f"{one} {two}" for one, two in pairwise(edged)]
    found += [f"{a} {b} {c}" for a, b, c in zip(edged, edged[1:], edged[2:], strict=False)]
    for word in words:
        found += _pieces(word)
    return list(dict.fromkeys(found))


@lru_cache(maxsize=20_000)
def _pieces(word: str) -> tuple[str, ...]:
    """Character n-grams, which let a known word's weight apply to its inflections and typos."""
    if len(word) < 4:
        return ()
    edged = f"<{word}>"
    return (f"~{edged[-3:]}", *(f"~{edged[at : at + 4]}" for at in range(len(edged) - 3)))
