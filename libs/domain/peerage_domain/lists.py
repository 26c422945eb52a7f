"""Helpers for lists that several services share."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TypeVar

_T = TypeVar("_T")


def interleaved(*rankings: Iterable[_T]) -> list[_T]:
    """The first of each, then the second of each, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*rankings)) if item is not None]
