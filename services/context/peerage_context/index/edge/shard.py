"""One shard of Qdrant Edge: a plain one that takes writes, or a finished one with a graph."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import qdrant_edge as edge
from numpy.typing import NDArray

from peerage_context.index.edge import word_counts
from peerage_context.index.edge.word_counts import ALL, EVERY_POINT, WordCounts
from peerage_context.index.store import (
    INTEGER_FIELDS,
    MAX_CHUNKS,
    VECTOR_NAME,
    Encoded,
    Point,
    Sparse,
    Where,
)

# A filter that leaves fewer points of a finished shard than this is searched exactly.
EXACT_BELOW = 5000
# How many candidates a walk through the graph keeps.
GRAPH_BREADTH = 96
# A plain shard counts a word's points one by one. The words of a query share this many steps.
MOST_COUNTED = 24_000
# A flush stops the process for a time that grows with what is new, so it is not left to pile up.
MOST_UNFLUSHED = 4000
POINTS_PER_READ = 200

# Among no points, Qdrant gives every word the same weight. So a query can bring its own weights.
_NO_CORPUS = edge.SearchParams(idf=edge.IdfParams(edge.Filter(must=[edge.HasIdCondition(set())])))
WEIGHT_WITHOUT_CORPUS = float(np.log(2))
# Each workspace has links of its own in the graph. Among fewer of its points, a walk must also look
# past the neighbours that are filtered out, which takes about three times as long.
_IN_A_WORKSPACE = edge.SearchParams(GRAPH_BREADTH)
_IN_PART_OF_ONE = edge.SearchParams(GRAPH_BREADTH, acorn=edge.AcornSearchParams(enable=True))

# A point as it passes to the builder: its id, vector and payload.
Stored: TypeAlias = tuple[int, Encoded, dict[str, Any]]


class Shard:
    def __init__(self, folder: Path, engine: edge.EdgeShard) -> None:
        self.folder = folder
        self.engine = engine
        self.counts = WordCounts(folder) if (folder / word_counts.FILE_NAME).exists() else None
        self._unflushed = 0

    @classmethod
    def load(cls, folder: Path) -> "Shard":
        return cls(folder, edge.EdgeShard.load(str(folder)))

    @classmethod
    def create(cls, folder: Path, dimensions: int | None, *, finished: bool = False) -> "Shard":
        folder.mkdir(parents=True)
        engine = edge.EdgeShard.create(str(folder), _config(dimensions, finished))
        # Mapped files, which the system reads in when they are needed and can give up again.
        memory = edge.Memory.Cold if finished else None
        tenant = edge.KeywordIndexParams(is_tenant=True, memory=memory)
        engine.update(edge.UpdateOperation.create_field_index("workspace", tenant))
        for field in INTEGER_FIELDS:
            by_value = edge.IntegerIndexParams(True, False, enable_hnsw=False, memory=memory)
            engine.update(edge.UpdateOperation.create_field_index(field, by_value))
        return cls(folder, engine)

    @property
    def size(self) -> int:
        return self.engine.info().points_count

    def may_hold(self, workspace: int) -> bool:
        return not self.counts or self.counts.points(workspace) > 0

    def upsert(self, points: list[edge.Point]) -> None:
        self._update(edge.UpdateOperation.upsert_points(points), len(points))

    def delete(self, which: edge.Filter) -> bool:
        """Returns whether there was anything to delete."""
        if found := self.count(which):
            self._update(edge.UpdateOperation.delete_points_by_filter(which), found)
        return found > 0

    def count(self, which: edge.Filter) -> int:
        return self.engine.count(edge.CountRequest(exact=True, filter=which))

    def search(
        self,
        query: Encoded,
        among: edge.Filter,
        limit: int,
        *,
        corpus: Where | None = None,
        with_payload: bool = False,
        whole_workspace: bool = False,
    ) -> list[edge.ScoredPoint]:
        if not isinstance(query, Sparse):
            params = _IN_A_WORKSPACE if whole_workspace else _IN_PART_OF_ONE
        elif corpus:
            params = edge.SearchParams(idf=edge.IdfParams(filter_of(corpus)))
        else:
            params = _NO_CORPUS
        nearest = edge.Query.Nearest(vector_of(query), using=VECTOR_NAME)
        return self.engine.search(
            edge.SearchRequest(
                nearest, limit, filter=among, params=params, with_payload=with_payload
            )
        )

    def payloads(self, ids: Sequence[Any]) -> dict[Any, Any]:
        found = self.engine.retrieve(list(ids), with_payload=True, with_vector=False)
        return {point.id: point.payload for point in found}

    def frequencies(self, corpus: Where, words: list[int]) -> NDArray[np.float64]:
        """How many points the corpus has, and then how many of them hold each word."""
        if self.counts:
            counts, asked = self.counts, [EVERY_POINT, *words]
            owners = corpus.peers or [ALL]
            each = [counts.of(corpus.workspace, peer, asked) for peer in owners]
            return np.asarray(np.add.reduce(each), np.float64)
        among = filter_of(corpus)
        total, most = self.count(among), MOST_COUNTED // max(len(words), 6)
        counted = (len(self.search(Sparse([word], [1]), among, most)) for word in words)
        # A count that was stopped lies somewhere between there and the total.
        holding = (count if count < most else (most * total) ** 0.5 for count in counted)
        return np.array([total, *holding], np.float64)

    def read(self) -> Iterator[list[Stored]]:
        """Every point but the markers, a few at a time."""
        offset: Any = MAX_CHUNKS
        while offset is not None:
            points, offset = self.engine.scroll(
                edge.ScrollRequest(offset, POINTS_PER_READ, with_payload=True, with_vector=True)
            )
            yield [_stored(point) for point in points]

    def flush(self) -> None:
        if self._unflushed:
            self.engine.flush()
            self._unflushed = 0

    def _update(self, operation: edge.UpdateOperation, points: int) -> None:
        self.engine.update(operation)
        self._unflushed += points
        # A finished shard keeps no log, so a change to it lasts only once it is flushed.
        if self.counts or self._unflushed >= MOST_UNFLUSHED:
            self.flush()


def edge_point(point: Point) -> edge.Point:
    return edge.Point(point.id, {VECTOR_NAME: vector_of(point.vector)}, point.payload())


def vector_of(encoded: Encoded) -> Any:
    return edge.SparseVector(*encoded) if isinstance(encoded, Sparse) else encoded.tolist()


def filter_of(where: Where) -> edge.Filter:
    tenant = edge.FieldCondition("workspace", match=edge.MatchValue(str(where.workspace)))
    rest = [
        edge.FieldCondition(field, match=edge.MatchAny(v) if len(v) > 1 else edge.MatchValue(v[0]))
        for field, v in where.conditions().items()
    ]
    return edge.Filter(must=[tenant, *rest])


def _stored(point: Any) -> Stored:
    vector = point.vector[VECTOR_NAME]
    if isinstance(vector, edge.SparseVector):
        return point.id, Sparse(vector.indices, vector.values), point.payload
    return point.id, np.array(vector, np.float32), point.payload


def _config(dimensions: int | None, finished: bool) -> edge.EdgeConfig:
    memory = edge.Memory.Cold if finished else None
    options: dict[str, Any] = {"max_search_threads": 1, "wal_enabled": not finished}
    if finished:
        options["optimizers"] = edge.EdgeOptimizersConfig(
            default_segment_number=1, max_segment_size=1 << 30, indexing_threshold=1
        )
    if dimensions is None:
        sparse = edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf, memory=memory)
        return edge.EdgeConfig(sparse_vectors={VECTOR_NAME: sparse}, **options)
    exact_kilobytes = EXACT_BELOW * dimensions * 4 // 1024
    graph = edge.HnswIndexConfig(16, 100, exact_kilobytes, memory=memory)
    dense = edge.EdgeVectorParams(dimensions, edge.Distance.Dot, memory=memory)
    return edge.EdgeConfig(vectors={VECTOR_NAME: dense}, hnsw_config=graph, **options)
