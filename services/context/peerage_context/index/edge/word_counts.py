"""How many points of a finished shard hold each word, for each workspace and each peer.

Qdrant weighs words within one shard, and takes time for each point of the workspace to do so.
These counts are made once, and can be added up over shards.
"""

from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FILE_NAME = "word_counts.npy"
# Stands for a word that every point holds. Real words are numbered below it.
EVERY_POINT = 1 << 32
# No workspace and no peer has this id.
ALL = 0


class WordCounter:
    def __init__(self) -> None:
        self._seen = array("Q")

    def add(self, workspace: int, peer: int, words: Sequence[int]) -> None:
        self._seen.extend(_keys(workspace, peer, [EVERY_POINT, *words]))
        self._seen.extend(_keys(workspace, ALL, [EVERY_POINT, *words]))
        self._seen.extend(_keys(ALL, ALL, [EVERY_POINT]))

    def save(self, folder: Path) -> None:
        keys, counts = np.unique(np.frombuffer(self._seen, np.uint64), return_counts=True)
        np.save(folder / FILE_NAME, np.stack([keys, counts.astype(np.uint64)]))


class WordCounts:
    def __init__(self, folder: Path) -> None:
        self._keys, self._counts = np.asarray(np.load(folder / FILE_NAME, mmap_mode="r"))

    def of(self, workspace: int, peer: int, words: Sequence[int]) -> NDArray[np.float64]:
        keys = np.array(_keys(workspace, peer, words), np.uint64)
        places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._counts[places], 0.0)

    def points(self, workspace: int = ALL) -> int:
        return int(self.of(workspace, ALL, [EVERY_POINT])[0])


def _keys(workspace: int, peer: int, words: Sequence[int]) -> list[int]:
    """Two large odd factors scatter the owners over 63 bits, and each owner's words follow it."""
    owner = (workspace * 0x9E3779B97F4A7C15 + peer * 0xC2B2AE3D27D4EB4F) % (1 << 63)
    return [owner + word for word in words]
