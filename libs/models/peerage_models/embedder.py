"""The one interface to embedders."""

import hashlib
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
        both = digest(f"{self.query}\0{self.passage}")
        return f"{embedder.name} (prefixes {both[:4].hex()})"


NO_PREFIXES = Prefixes()


def digest(text: str) -> bytes:
    """The key of a kept vector, so that a cache holds no text that may be erased."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
