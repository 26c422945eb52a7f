"""A Qdrant server, 1.19 or later, shared by every context replica."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from qdrant_client import AsyncQdrantClient, models
from qdrant_client.http.exceptions import ApiException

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
from peerage_domain.errors import StartupError, Unavailable
from peerage_runtime.tls import trusting

PREFIX = "peerage_"


class ServerStore:
    def __init__(self, client: AsyncQdrantClient) -> None:
        self._client = client

    @classmethod
    async def connect(cls, url: str, api_key: str, authority: Path | None = None) -> "ServerStore":
        try:
            store = cls(
                AsyncQdrantClient(
                    url=url,
                    api_key=api_key or None,
                    check_compatibility=False,
                    verify=trusting(authority),
                )
            )
            await store.collections()
        except (Unavailable, ValueError) as problem:
            raise StartupError(
                f"Cannot use Qdrant at {url}: {problem} Check PEERAGE_QDRANT_URL."
            ) from None
        return store

    async def create(self, collection: str, dimensions: int | None) -> None:
        shape: dict[str, Any]
        if dimensions is None:
            sparse = models.SparseVectorParams(modifier=models.Modifier.IDF)
            shape = {"vectors_config": {}, "sparse_vectors_config": {VECTOR_NAME: sparse}}
        else:
            dense = models.VectorParams(size=dimensions, distance=models.Distance.DOT)
            # One graph for each tenant, since no query crosses tenants.
            graphs = models.HnswConfigDiff(m=0, payload_m=16)
            shape = {"vectors_config": {VECTOR_NAME: dense}, "hnsw_config": graphs}
        tenant = models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True)
        async with self._reaching() as client:
            await client.create_collection(PREFIX + collection, **shape)
            await client.create_payload_index(PREFIX + collection, "workspace", tenant)
            for field in ("key", "peer", "session"):
                await client.create_payload_index(
                    PREFIX + collection, field, models.PayloadSchemaType.INTEGER
                )

    async def drop(self, collection: str) -> None:
        async with self._reaching() as client:
            await client.delete_collection(PREFIX + collection)

    async def collections(self) -> list[str]:
        async with self._reaching() as client:
            names = [found.name for found in (await client.get_collections()).collections]
        return [name.removeprefix(PREFIX) for name in names if name.startswith(PREFIX)]

    async def marker(self, collection: str) -> Marker | None:
        async with self._reaching() as client:
            if not await client.collection_exists(PREFIX + collection):
                return None
            found = await client.retrieve(PREFIX + collection, [MARKER_ID])
        return Marker(**found[0].payload) if found and found[0].payload else None

    async def upsert(self, collection: str, points: Sequence[Point], marker: Marker) -> None:
        made = [
            models.PointStruct(
                id=p.id, vector={VECTOR_NAME: _vector(p.vector)}, payload=p.payload()
            )
            for p in points
        ]
        made.append(models.PointStruct(id=MARKER_ID, vector={}, payload=marker._asdict()))
        async with self._reaching() as client:
            await client.upsert(PREFIX + collection, made, wait=True)

    async def search(
        self, collection: str, query: Encoded, where: Where, limit: int, keys_only: bool = False
    ) -> list[Match]:
        if where.matches_nothing():
            return []
        rarity = models.IdfCorpusParams(corpus=_filter(where.corpus()))
        async with self._reaching() as client:
            found = await client.query_points(
                PREFIX + collection,
                _vector(query),
                using=VECTOR_NAME,
                query_filter=_filter(where),
                search_params=models.SearchParams(idf=rarity)
                if isinstance(query, Sparse)
                else None,
                limit=limit,
                with_payload=not keys_only,
            )
        return [Match(address_of(hit.id, hit.payload), hit.score) for hit in found.points]

    async def delete(self, collection: str, where: Where) -> None:
        if not where.matches_nothing():
            async with self._reaching() as client:
                await client.delete(PREFIX + collection, _filter(where), wait=True)

    async def count(self, collection: str, where: Where) -> int:
        if where.matches_nothing():
            return 0
        async with self._reaching() as client:
            return (await client.count(PREFIX + collection, _filter(where))).count

    async def flush(self) -> None:
        """The server flushes by itself."""

    async def close(self) -> None:
        await self._client.close()

    @asynccontextmanager
    async def _reaching(self) -> AsyncIterator[AsyncQdrantClient]:
        try:
            yield self._client
        except ApiException as problem:
            status = getattr(problem, "status_code", None)
            cause = f"answered HTTP {status}" if status else "did not answer"
            raise Unavailable(f"Qdrant {cause}.") from None


def _vector(encoded: Encoded) -> Any:
    if isinstance(encoded, Sparse):
        return models.SparseVector(indices=encoded.indices, values=encoded.values)
    return encoded.tolist()


def _filter(where: Where) -> models.Filter:
    tenant = models.FieldCondition(
        key="workspace", match=models.MatchValue(value=str(where.workspace))
    )
    rest = [
        models.FieldCondition(key=f, match=models.MatchAny(any=v))
        for f, v in where.conditions().items()
    ]
    return models.Filter(must=[tenant, *rest])
