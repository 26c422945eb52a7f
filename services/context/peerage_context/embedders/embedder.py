"""The interface that every embedder implements, and the prefixes that some of them need."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Embedders with the same name make vectors that can be compared."""

    async def embed(self, texts: Sequence[str]) -> list[Vector]:
        """One unit vector for each text. Raises ModelUnavailable."""

    async def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Prefixes:
    """Some embedders were trained to find these words before each query and each passage."""

    query: str = ""
    passage: str = ""

    def name_of(self, embedder: Embedder) -> str:
        """Adds the prefixes to the name, so that vectors with different ones are never mixed."""
        if self == NO_PREFIXES:
            return embedder.name
        return embedder.name + _WITH_PREFIXES + json.dumps([self.query, self.passage])


NO_PREFIXES = Prefixes()
_WITH_PREFIXES = " with the prefixes "


def split_name(name: str) -> tuple[str, Prefixes]:
    """Splits a name from `Prefixes.name_of` into the embedder's name and its prefixes."""
    model, _, prefixes = name.partition(_WITH_PREFIXES)
    return model, Prefixes(*json.loads(prefixes or "[]"))


def text_hash(text: str) -> bytes:
    """Returns a cache key, so that a cache holds no text that may be erased."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
