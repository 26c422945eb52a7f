"""The keys by which a repeated conclusion is recognized."""

import hashlib
import re
import unicodedata

from peerage_domain.text.variants import variant_key

_WORD_IN_0_1_0 = re.compile(r"[\w+#]+")


def key_in_0_1_0(text: str) -> bytes:
    """It ignores every sign, so it took "-500" for "500". Stored data still holds such keys."""
    words = _WORD_IN_0_1_0.findall(unicodedata.normalize("NFKC", text).casefold())
    return hashlib.blake2b((" ".join(words) or text).encode(), digest_size=16).digest()


def repeat_key(text: str) -> bytes:
    """Equal only for identical texts, which may share a conclusion. It opens with `variant_key`."""
    return variant_key(text) + hashlib.blake2b(text.encode(), digest_size=8).digest()
