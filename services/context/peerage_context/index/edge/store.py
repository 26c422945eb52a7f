"""Qdrant Edge, inside this process."""

import asyncio
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from peerage_context.index.edge.collection import EdgeCollection, ShardSizes
from peerage_context.index.edge.disk_space import ROOM_TO_DELETE, ROOM_TO_WRITE, require_room
from peerage_context.index.edge.shard import Shard, edge_point
from peerage_context.index.store import Encoded, Marker, Match, Point, Where
from peerage_domain.errors import Unavailable
from peerage_runtime.offload import offload_each, on_loop, out_of_turn

log = logging.getLogger(__name__)

BETWEEN_FLUSHES_SECONDS = 0.1


class EdgeStore:
    def __init__(self, folder: Path, sizes: ShardSizes | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._sizes = sizes or ShardSizes()
        self._open: dict[str, EdgeCollection] = {}

    async def create(self, collection: str, dimensions: int | None) -> None:
        require_room(self._folder, ROOM_TO_WRITE)
        Shard.create(self._folder / collection, dimensions).engine.close()

    async def index_fields(self, collection: str) -> None:
        """Edge also filters on a field that has no index, and each build indexes them all."""

    async def drop(self, collection: str) -> None:
        if opened := self._open.get(collection):
            await opened.close()
        self._open.pop(collection, None)
        shutil.rmtree(self._folder / collection, ignore_errors=True)

    async def collections(self) -> list[str]:
        return [path.name for path in self._folder.glob("*")]

    async def watermarks(self, collection: str, slots: Sequence[int]) -> dict[int, int]:
        if not (self._folder / collection).is_dir():
            return {}
        try:
            opened = self._collection(collection)
        except Unavailable:
            raise
        except Exception as problem:  # The engine raises nothing narrower.
            log.warning("Index %s cannot be opened, and will be rebuilt: %s", collection, problem)
            return {}
        return opened.watermarks(slots)

    async def upsert(
        self, collection: str, points: Sequence[Point], marker: Marker | None = None
    ) -> None:
        with out_of_turn():
            converted = await offload_each(0, map(edge_point, points))
        require_room(self._folder, ROOM_TO_WRITE)
        self._collection(collection).upsert(converted, marker)

    async def search(
        self, collection: str, query: Encoded, where: Where, limit: int, keys_only: bool = False
    ) -> list[Match]:
        if where.matches_nothing():
            return []
        return await on_loop(
            lambda: self._collection(collection).search(query, where, limit, keys_only)
        )

    async def delete(self, collection: str, where: Where) -> None:
        if not where.matches_nothing():
            require_room(self._folder, ROOM_TO_DELETE)
            self._collection(collection).delete(where)

    async def count(self, collection: str, where: Where) -> int:
        return 0 if where.matches_nothing() else self._collection(collection).count(where)

    async def optimize(self) -> bool:
        return any([await opened.optimize() for opened in list(self._open.values())])

    async def flush(self) -> None:
        for opened in list(self._open.values()):
            opened.flush()
            await asyncio.sleep(BETWEEN_FLUSHES_SECONDS)

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1].close()

    def _collection(self, name: str) -> EdgeCollection:
        if name not in self._open:
            if not (self._folder / name).is_dir():
                raise Unavailable("The index has just been replaced; try again.")
            require_room(self._folder, ROOM_TO_DELETE)  # Opening replays its log.
            self._open[name] = EdgeCollection(self._folder / name, self._sizes)
        return self._open[name]
