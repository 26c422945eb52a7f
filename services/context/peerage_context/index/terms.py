"""Splits text into the terms that keyword search matches. The BM25 encoder stems them."""

import re
import unicodedata

from peerage_domain.text.normalization import normalized

_HAN = "\u3400-\u9fff"
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces; Hangul joins its particles to its words.
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc{_HAN}\uac00-\ud7af"
# The vowel signs of Indic scripts are parts of words, though `\w` leaves them out.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"

_WORD = re.compile(rf"{_LETTER}+(?:\+\+|#)?")
UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_IDEOGRAPH = re.compile(f"[{_HAN}]")
_COMPOUND = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:(?:[-./:@]|_++|::)[A-Za-z0-9]++)++")
# A capital that starts a part: getUser, S3Client, HTTPServer, but not URLs.
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_INNER_CAPITAL = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9][a-z0-9]*+[A-Z][A-Za-z0-9]*+")
_VOWEL_MARK = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
_JOINT = re.compile(r"[-_./:@]")


def terms_of(text: str) -> list[str]:
    return _split(normalized(text))


def terms_to_find(query: str) -> list[str]:
    """Includes the terms as they were typed, which is how version 0.1.0 indexed them."""
    typed = _VOWEL_MARK.sub("", unicodedata.normalize("NFKC", query))
    return [term for form in dict.fromkeys((normalized(query), typed)) for term in _split(form)]


def _split(text: str) -> list[str]:
    return [*_WORD.findall(text), *_identifier_terms(text), *_unspaced_terms(text)]


def _identifier_terms(text: str) -> list[str]:
    """An identifier is found whole and by its parts, and `max_retries` finds `maxRetries`."""
    wholes = [_JOINT.sub("", compound) for compound in _COMPOUND.findall(text)]
    names = map(_HUMP.split, _INNER_CAPITAL.findall(text))
    return wholes + [part for parts in names if len(parts) > 1 for part in parts]


def _unspaced_terms(text: str) -> list[str]:
    """Pairs of characters need no dictionary. An ideograph is often a word by itself."""
    if text.isascii():
        return []
    runs = UNSPACED_RUN.findall(text)
    pairs = [run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))]
    return pairs + _IDEOGRAPH.findall(text)
