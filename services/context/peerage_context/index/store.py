"""The interface of the two vector stores, and their points, which hold ids and never text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple, Protocol, TypeAlias

from peerage_context.embedders.embedder import Vector

VECTOR_NAME = "v"
# A point's id is its row's id times this, plus the chunk's number.
MAX_CHUNKS = 256
# Row ids start at 1, which leaves these for markers.
MARKER_IDS = range(MAX_CHUNKS)
# With the workspace, every field that a filter can name.
INTEGER_FIELDS = "peer", "session", "key", "day", "traits"
# Raise it when a point's id, vector or payload changes its meaning. The index is then rebuilt, and
# the old one is searched meanwhile, so the code must still read the layout before.
LAYOUT = 1


class Sparse(NamedTuple):
    indices: list[int]
    values: list[float]


Encoded: TypeAlias = Vector | Sparse


class Address(NamedTuple):
    """What a point stands for: a message or a conclusion, by its row id."""

    key: int
    peer: int = 0
    session: int = 0
    position: int = 0
    # The day it was said, in its author's time zone, as an ordinal.
    day: int = 0
    # Its `Trait` bits.
    traits: int = 0
    # Which of its chunks. It is read from the point's id, and is not in the payload.
    chunk: int = 0


_PAYLOAD_FIELDS = Address._fields[:-1]
_ADDRESS_FIELDS = itemgetter(*_PAYLOAD_FIELDS)


class Point(NamedTuple):
    id: int
    vector: Encoded
    workspace: int
    address: Address

    def payload(self) -> dict[str, int | str]:
        # Qdrant groups storage by tenant only for a keyword field.
        fields = dict(zip(_PAYLOAD_FIELDS, self.address, strict=False))
        return {"workspace": str(self.workspace), **fields}


class Match(NamedTuple):
    address: Address
    score: float


class Marker(NamedTuple):
    """A point that counts the writes made through one slot. Its id is the slot's number."""

    generation: str
    watermark: int
    slot: int = 0

    def payload(self) -> dict[str, int | str]:
        return {"generation": self.generation, "watermark": self.watermark}


@dataclass(frozen=True, slots=True)
class Where:
    """None sets no condition, and an empty list matches nothing."""

    workspace: int
    peers: Sequence[int] | None = None
    sessions: Sequence[int] | None = None
    keys: Sequence[int] | None = None
    days: Sequence[int] | None = None
    traits: Sequence[int] | None = None
    # Weighs words among these peers alone. Counting a whole workspace takes longer as it grows.
    peer_statistics: bool = False

    def corpus(self) -> "Where":
        """Selects the points that are counted to decide whether a word is rare."""
        return Where(self.workspace, self.peers if self.peer_statistics else None)

    def conditions(self) -> dict[str, list[int]]:
        wanted = self.peers, self.sessions, self.keys, self.days, self.traits
        fields = zip(INTEGER_FIELDS, wanted, strict=True)
        return {name: list(values) for name, values in fields if values is not None}

    def matches_nothing(self) -> bool:
        return not all(self.conditions().values())


class VectorStore(Protocol):
    async def create(self, collection: str, dimensions: int | None) -> None:
        """Sparse when `dimensions` is None, scored with each workspace's own word statistics."""

    async def index_fields(self, collection: str) -> None:
        """Adds the payload indexes that an older version did not make."""

    async def drop(self, collection: str) -> None: ...

    async def collections(self) -> list[str]: ...

    async def watermarks(self, collection: str, slots: Sequence[int]) -> dict[int, int]:
        """Returns the count of each slot that has a marker. A missing collection has none."""

    async def upsert(
        self, collection: str, points: Sequence[Point], marker: Marker | None = None
    ) -> None: ...

    async def search(
        self, collection: str, query: Encoded, where: Where, limit: int, keys_only: bool = False
    ) -> list[Match]:
        """`keys_only` skips the payloads, which cost as much to read as the search itself."""

    async def delete(self, collection: str, where: Where) -> None: ...

    async def count(self, collection: str, where: Where) -> int: ...

    async def optimize(self) -> bool:
        """Builds the graphs that are due, which can take minutes. Returns whether any was."""

    async def flush(self) -> None: ...

    async def close(self) -> None: ...


def address_of(point_id: Any, payload: dict[str, int] | None) -> Address:
    if not payload:
        return _bare_address(point_id)
    return Address._make((*_ADDRESS_FIELDS(payload), point_id % MAX_CHUNKS))


# A peer's turns keep finding the same few hundred conclusions.
@lru_cache(maxsize=8192)
def _bare_address(point_id: int) -> Address:
    key, chunk = divmod(point_id, MAX_CHUNKS)
    return Address(key, chunk=chunk)
