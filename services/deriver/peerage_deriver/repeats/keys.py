"""The keys by which a repeated conclusion is recognized."""

import hashlib
import re
import unicodedata

from peerage_domain.text.variants import variant_key

_WORD_IN_0_1_0 = re.compile(r"[\w+#]+")


def key_in_0_1_0(text: str) -> bytes:
    """Version 0.1.0's key, which is still in stored data. It confuses "-500" with "500"."""
    words = _WORD_IN_0_1_0.findall(unicodedata.normalize("NFKC", text).casefold())
    return hashlib.blake2b((" ".join(words) or text).encode(), digest_size=16).digest()


def repeat_key(text: str) -> bytes:
    """Equal only for identical texts, which may share a conclusion. It opens with `variant_key`."""
    return variant_key(text) + hashlib.blake2b(text.encode(), digest_size=8).digest()
