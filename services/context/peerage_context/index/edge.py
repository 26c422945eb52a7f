"""Qdrant Edge, inside this process.

Search is exact. `optimize()` would build a graph, but it holds the GIL for as long as that takes.
"""

import asyncio
import logging
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from peerage_context.index.store import (
    MARKER_ID,
    VECTOR_NAME,
    Encoded,
    Marker,
    Match,
    Point,
    Sparse,
    Where,
    address_of,
)

log = logging.getLogger(__name__)

# A flush stops the process for a time that grows with what is new, so it is not left to pile up.
MOST_UNFLUSHED = 4000
BETWEEN_FLUSHES_SECONDS = 0.1


class EdgeStore:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._shards: dict[str, edge.EdgeShard] = {}
        self._unflushed: Counter[str] = Counter()

    async def create(self, collection: str, dimensions: int | None) -> None:
        if dimensions is None:
            sparse = edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)
            config = edge.EdgeConfig(sparse_vectors={VECTOR_NAME: sparse}, max_search_threads=1)
        else:
            dense = edge.EdgeVectorParams(dimensions, edge.Distance.Dot)
            config = edge.EdgeConfig(vectors={VECTOR_NAME: dense}, max_search_threads=1)
        (self._folder / collection).mkdir(parents=True)
        shard = edge.EdgeShard.create(str(self._folder / collection), config)
        shard.update(
            edge.UpdateOperation.create_field_index("workspace", edge.PayloadSchemaType.Keyword)
        )
        by_value = edge.IntegerIndexParams(lookup=True, range=False)
        for field in ("key", "peer", "session"):
            shard.update(edge.UpdateOperation.create_field_index(field, by_value))
        self._shards[collection] = shard

    async def drop(self, collection: str) -> None:
        if shard := self._shards.pop(collection, None):
            shard.close()
        shutil.rmtree(self._folder / collection, ignore_errors=True)

    async def collections(self) -> list[str]:
        return [path.name for path in self._folder.glob("*")]

    async def marker(self, collection: str) -> Marker | None:
        if not (self._folder / collection).is_dir():
            return None
        try:
            shard = self._shard(collection)
        except Exception as problem:  # The engine raises nothing narrower.
            log.warning("Index %s cannot be opened, and will be rebuilt: %s", collection, problem)
            return None
        found = shard.retrieve([MARKER_ID], with_payload=True, with_vector=False)
        return Marker(**found[0].payload) if found and found[0].payload else None

    async def upsert(self, collection: str, points: Sequence[Point], marker: Marker) -> None:
        made = [edge.Point(p.id, {VECTOR_NAME: _vector(p.vector)}, p.payload()) for p in points]
        made.append(edge.Point(MARKER_ID, {}, marker._asdict()))
        self._update(collection, edge.UpdateOperation.upsert_points(made), len(made))

    async def search(
        self, collection: str, query: Encoded, where: Where, limit: int, keys_only: bool = False
    ) -> list[Match]:
        if where.matches_nothing():
            return []
        rarity = edge.IdfParams(corpus=_filter(where.corpus()))
        request = edge.SearchRequest(
            edge.Query.Nearest(_vector(query), using=VECTOR_NAME),
            limit,
            filter=_filter(where),
            params=edge.SearchParams(idf=rarity) if isinstance(query, Sparse) else None,
            with_payload=not keys_only,
        )
        hits = self._shard(collection).search(request)
        return [Match(address_of(hit.id, hit.payload), hit.score) for hit in hits]

    async def delete(self, collection: str, where: Where) -> None:
        if not where.matches_nothing():
            self._update(collection, edge.UpdateOperation.delete_points_by_filter(_filter(where)))

    async def count(self, collection: str, where: Where) -> int:
        if where.matches_nothing():
            return 0
        return self._shard(collection).count(edge.CountRequest(exact=True, filter=_filter(where)))

    async def flush(self) -> None:
        for collection in list(self._unflushed):
            self._flush(collection)
            await asyncio.sleep(BETWEEN_FLUSHES_SECONDS)

    async def close(self) -> None:
        while self._shards:
            self._shards.popitem()[1].close()

    def _update(self, collection: str, operation: edge.UpdateOperation, points: int = 1) -> None:
        self._shard(collection).update(operation)
        self._unflushed[collection] += points
        if self._unflushed[collection] >= MOST_UNFLUSHED:
            self._flush(collection)

    def _flush(self, collection: str) -> None:
        if self._unflushed.pop(collection, 0) and (shard := self._shards.get(collection)):
            shard.flush()

    def _shard(self, collection: str) -> edge.EdgeShard:
        if collection not in self._shards:
            self._shards[collection] = edge.EdgeShard.load(str(self._folder / collection))
        return self._shards[collection]


def _vector(encoded: Encoded) -> Any:
    return edge.SparseVector(*encoded) if isinstance(encoded, Sparse) else encoded.tolist()


def _filter(where: Where) -> edge.Filter:
    tenant = edge.FieldCondition("workspace", match=edge.MatchValue(str(where.workspace)))
    rest = [
        edge.FieldCondition(field, match=edge.MatchAny(v) if len(v) > 1 else edge.MatchValue(v[0]))
        for field, v in where.conditions().items()
    ]
    return edge.Filter(must=[tenant, *rest])
