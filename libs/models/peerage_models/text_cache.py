"""A cache that is keyed by the hash of a text, so that it never holds erased text."""

from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")


def cached_by_hash(compute: Callable[[str], _T], most: int) -> Callable[[str], _T]:
    """The cache is emptied once it holds `most` results."""
    results: dict[int, _T] = {}

    def cached(text: str) -> _T:
        if (result := results.get(key := hash(text))) is None:
            if len(results) >= most:
                results.clear()
            result = results[key] = compute(text)
        return result

    return cached
