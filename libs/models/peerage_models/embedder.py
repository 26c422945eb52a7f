"""The one interface to embedders."""

import hashlib
from collections.abc import Sequence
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


def digest(text: str) -> bytes:
    """The key of a kept vector, so that a cache holds no text that may be erased."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
