"""Splits text into the terms that keyword search matches. The BM25 encoder stems them."""

import re
import unicodedata

_HAN = "\u3400-\u9fff"
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces; Hangul joins its particles to its words.
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc{_HAN}\uac00-\ud7af"
# The vowel signs of Indic scripts are parts of words, though `\w` leaves them out.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"

_WORD = re.compile(rf"{_LETTER}+(?:\+\+|#)?")
_RUN = re.compile(f"[{_UNSPACED}]+")
_IDEOGRAPH = re.compile(f"[{_HAN}]")
_COMPOUND = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:(?:[-./:@]|_++|::)[A-Za-z0-9]++)++")
_CAMEL = re.compile(r"(?<![A-Za-z])[A-Z]*+[a-z]++[A-Z][A-Za-z]*+")
_HUMP = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_JOINT = re.compile(r"[-_./:@]")


def terms_of(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text)
    return [*_WORD.findall(text), *_identifier_terms(text), *_unspaced_terms(text)]


def _identifier_terms(text: str) -> list[str]:
    """An identifier is found whole and by its parts, and `max_retries` finds `maxRetries`."""
    wholes = [_JOINT.sub("", compound) for compound in _COMPOUND.findall(text)]
    return wholes + [hump for name in _CAMEL.findall(text) for hump in _HUMP.findall(name)]


def _unspaced_terms(text: str) -> list[str]:
    """Pairs of characters need no dictionary. An ideograph is often a word by itself."""
    if text.isascii():
        return []
    runs = _RUN.findall(text)
    pairs = [run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))]
    return pairs + _IDEOGRAPH.findall(text)
