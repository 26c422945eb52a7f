"""The one interface to embedders."""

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
        """With other prefixes it counts as another embedder, so that vectors are never mixed."""
        if self == NO_PREFIXES:
            return embedder.name
        return embedder.name + _WITH_PREFIXES + json.dumps([self.query, self.passage])


NO_PREFIXES = Prefixes()
_WITH_PREFIXES = " with the prefixes "


def split_name(name: str) -> tuple[str, Prefixes]:
    """The embedder's own name and its prefixes, from what `Prefixes.name_of` made of them."""
    model, _, prefixes = name.partition(_WITH_PREFIXES)
    return model, Prefixes(*json.loads(prefixes or "[]"))


def digest(text: str) -> bytes:
    """The key of a kept vector, so that a cache holds no text that may be erased."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
