"""The vector store on a Qdrant server, 1.19 or later, which every context replica shares."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from qdrant_client import AsyncQdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from peerage_context.index.store import (
    INTEGER_FIELDS,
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
from peerage_runtime.rpc.tls import client_ssl_context
from peerage_runtime.settings import Settings

PREFIX = "peerage_"
# Between the tries of one call. After them, background work backs off as for any other failure.
PAUSES_SECONDS = 0.2, 1
LONGEST_PAUSE_SECONDS = 5
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}

_P = ParamSpec("_P")
_T = TypeVar("_T")


class QdrantUnavailable(Unavailable):
    def __init__(self, problem: ApiException | QdrantException) -> None:
        # The client raises a QdrantException for a 429 that has Retry-After.
        self.retry_after: int | None = getattr(problem, "retry_after_s", None)
        status = 429 if isinstance(problem, QdrantException) else getattr(problem, "status_code", 0)
        self.may_pass = not status or status in PASSING_STATUSES
        cause = f"answered HTTP {status}" if status else "did not answer"
        # Qdrant is sent no text, so its words quote none. They name a limit of strict mode.
        said = problem.content[:300] if isinstance(problem, UnexpectedResponse) else b""
        super().__init__(f"Qdrant {cause}. {said.decode(errors='replace')}".strip())


class ServerStore:
    def __init__(self, client: AsyncQdrantClient) -> None:
        self._client = client

    @classmethod
    async def connect(cls, settings: Settings) -> "ServerStore":
        try:
            store = cls(
                AsyncQdrantClient(
                    url=settings.qdrant_url,
                    api_key=settings.qdrant_api_key.get_secret_value() or None,
                    timeout=settings.qdrant_timeout_seconds,
                    check_compatibility=False,
                    verify=client_ssl_context(settings.qdrant_ca_file),
                )
            )
            await store.collections()
        except (Unavailable, ValueError) as problem:
            raise StartupError(
                f"Cannot use Qdrant at {settings.qdrant_url}: {problem} Check PEERAGE_QDRANT_URL."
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
        await _retried(self._create_if_missing, PREFIX + collection, shape)
        await self.index_fields(collection)

    async def index_fields(self, collection: str) -> None:
        """Strict mode, which Qdrant Cloud turns on, refuses a filter on a field with no index."""
        tenant = models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True)
        fields: dict[str, models.KeywordIndexParams | models.PayloadSchemaType] = {
            "workspace": tenant,
            **dict.fromkeys(INTEGER_FIELDS, models.PayloadSchemaType.INTEGER),
        }
        found = await _retried(self._client.get_collection, PREFIX + collection)
        for field, schema in fields.items():
            if field not in found.payload_schema:
                await _retried(
                    self._client.create_payload_index, PREFIX + collection, field, schema
                )

    async def drop(self, collection: str) -> None:
        await _retried(self._client.delete_collection, PREFIX + collection)

    async def collections(self) -> list[str]:
        names = [found.name for found in (await _retried(self._client.get_collections)).collections]
        return [name.removeprefix(PREFIX) for name in names if name.startswith(PREFIX)]

    async def watermarks(self, collection: str, slots: Sequence[int]) -> dict[int, int]:
        if not await _retried(self._client.collection_exists, PREFIX + collection):
            return {}
        found = await _retried(self._client.retrieve, PREFIX + collection, list(slots))
        return {int(marker.id): marker.payload["watermark"] for marker in found if marker.payload}

    async def upsert(
        self, collection: str, points: Sequence[Point], marker: Marker | None = None
    ) -> None:
        made = [
            models.PointStruct(
                id=p.id, vector={VECTOR_NAME: _vector(p.vector)}, payload=p.payload()
            )
            for p in points
        ]
        if marker:
            made.append(models.PointStruct(id=marker.slot, vector={}, payload=marker.payload()))
        if made:
            await _retried(self._client.upsert, PREFIX + collection, made, wait=True)

    async def search(
        self, collection: str, query: Encoded, where: Where, limit: int, keys_only: bool = False
    ) -> list[Match]:
        if where.matches_nothing():
            return []
        rarity = models.IdfCorpusParams(corpus=_filter(where.corpus()))
        found = await _retried(
            self._client.query_points,
            PREFIX + collection,
            _vector(query),
            using=VECTOR_NAME,
            query_filter=_filter(where),
            search_params=models.SearchParams(idf=rarity) if isinstance(query, Sparse) else None,
            limit=limit,
            with_payload=not keys_only,
        )
        return [Match(address_of(hit.id, hit.payload), hit.score) for hit in found.points]

    async def delete(self, collection: str, where: Where) -> None:
        if not where.matches_nothing():
            await _retried(self._client.delete, PREFIX + collection, _filter(where), wait=True)

    async def count(self, collection: str, where: Where) -> int:
        if where.matches_nothing():
            return 0
        return (await _retried(self._client.count, PREFIX + collection, _filter(where))).count

    async def optimize(self) -> bool:
        """The server builds its graphs by itself."""
        return False

    async def flush(self) -> None:
        """The server flushes by itself."""

    async def close(self) -> None:
        await self._client.close()

    async def _create_if_missing(self, name: str, shape: dict[str, Any]) -> None:
        """An earlier try that timed out may have created it."""
        if not await self._client.collection_exists(name):
            await self._client.create_collection(name, **shape)


async def _retried(call: Callable[_P, Awaitable[_T]], *args: _P.args, **kwargs: _P.kwargs) -> _T:
    """Every call that Peerage makes can be repeated safely."""
    pauses = iter(PAUSES_SECONDS)
    while True:
        try:
            return await call(*args, **kwargs)
        except (ApiException, QdrantException) as problem:
            failure = QdrantUnavailable(problem)
        pause = next(pauses, None)
        asked = failure.retry_after or 0
        if pause is None or not failure.may_pass or asked > LONGEST_PAUSE_SECONDS:
            raise failure
        await asyncio.sleep(max(pause, asked))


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
