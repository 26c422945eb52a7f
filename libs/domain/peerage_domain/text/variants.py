"""Recognizes texts that have the same words but are written a little differently."""

import hashlib
import unicodedata

_QUOTES = str.maketrans("‘’“”", "''\"\"")
_FULL_STOPS = ".。।"
_EXCLAMATIONS = "!！"


def variant_key(text: str) -> bytes:
    """Equal for texts that differ only in spacing, the case of plain words and the closing stop.

    Every other sign may carry meaning: a minus, a currency, a comma, a vowel mark, an emoji.
    """
    words = unicodedata.normalize("NFC", text).translate(_QUOTES).split()
    if words:
        words[-1] = _without_stop(words[-1])
    folded = (
        word.lower() if _is_plain(word) and not before[-1:].isdigit() else word  # 5 mW, 5 MW
        for before, word in zip(["", *words], words, strict=False)
    )
    return hashlib.blake2b(" ".join(folded).encode(), digest_size=16, person=b"variant").digest()


def _without_stop(word: str) -> str:
    """In "5!" and "hunter2!" the mark may belong to the word."""
    bare = word.rstrip(_FULL_STOPS + _EXCLAMATIONS)
    return bare if bare and _is_plain(bare) else word.rstrip(_FULL_STOPS) or word


def _is_plain(word: str) -> bool:
    """Not a code, a path or a name such as "pH", in which case matters."""
    bare = word.strip('"()').rstrip(".,;:!?")
    lettered = all(unicodedata.category(c)[0] in "LM" or c in "'-，、" for c in bare)
    return lettered and (bare.isupper() or bare[1:] == bare[1:].lower())
