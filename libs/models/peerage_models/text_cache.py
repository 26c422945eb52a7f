"""Caches results by the hash of their text, so that no text outlives its erasure here."""

from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")


def cached_by_hash(compute: Callable[[str], _T], most: int) -> Callable[[str], _T]:
    """It starts afresh once it holds `most` results."""
    results: dict[int, _T] = {}

    def cached(text: str) -> _T:
        if (result := results.get(key := hash(text))) is None:
            if len(results) >= most:
                results.clear()
            result = results[key] = compute(text)
        return result

    return cached
