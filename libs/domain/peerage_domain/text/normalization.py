"""Normalizes the many ways in which the same word can be typed or encoded."""

import html
import re
import unicodedata
from urllib.parse import unquote

# Only whole escapes: "a&copy=1" and "50%25" are left as they are.
_ENTITY = re.compile(r"&#?\w{2,10};")
_PERCENT_ESCAPES = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f]){2,}|(?<=\w)%20(?=\w)")
_JSON_ESCAPE = re.compile(r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})")
_THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}+(?:[,'’\u00a0\u2009\u202f]\d{3})++(?!,?\d)")
# O'Brien and d'Arcy, but not Ada's or I'll.
_NAME_APOSTROPHE = re.compile(r"(?<=\b[OoDd])'(?=[^\W\d]{3})")
_NOT_DIGIT = re.compile(r"\D")

# Marks that writers may leave out: accents, and the vowels of Hebrew and Arabic. The marks of
# Indic scripts, Thai and kana make another word, and stay.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7"
    "\u0640\u064b-\u065f\u0670"
    # Invisible characters: the soft hyphen, joiners, direction marks and variation selectors.
    "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
_DIGITS = {
    code: str(unicodedata.decimal(chr(code)))
    for code in range(0x660, 0x1900)
    if chr(code).isdecimal()
}
_KATAKANA_AS_HIRAGANA = {code: chr(code - 0x60) for code in range(0x30A1, 0x30F7)}
_VARIANTS = (
    _DIGITS
    | _KATAKANA_AS_HIRAGANA
    | str.maketrans("’‘ʼ´‐‑ςΣıİøØłŁđĐیىکٱة", "''''--σσiIoOlLdDييكاه")
    | {ord("ß"): "ss", ord("ẞ"): "SS"}
)


def normalized(text: str) -> str:
    """For comparing, never for display. Case is kept, as it separates the parts of camelCase."""
    text = _THOUSANDS.sub(lambda number: _NOT_DIGIT.sub("", number[0]), _unescaped(text))
    if not text.isascii():
        # Translated before NFKD, which would split "´", and again after it, for the letters it
        # exposes.
        letters = unicodedata.normalize("NFKD", text.translate(_VARIANTS))
        text = unicodedata.normalize("NFC", _OPTIONAL.sub("", letters)).translate(_VARIANTS)
    return _NAME_APOSTROPHE.sub("", text) if "'" in text else text


def _unescaped(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "%" in text:
        text = _PERCENT_ESCAPES.sub(lambda escapes: unquote(escapes[0]), text)
    return _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
