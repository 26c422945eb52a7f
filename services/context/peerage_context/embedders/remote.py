"""An embedder behind any OpenAI-compatible endpoint."""

import base64
from collections.abc import Sequence

import numpy as np
from opentelemetry import trace

from peerage_context.embedders.embedder import Vector
from peerage_models import telemetry
from peerage_models.endpoint import Endpoint
from peerage_models.provider_errors import ProviderError
from peerage_models.request_guard import run_request_guard
from peerage_models.transport import FAILURES, ODD_REPLY, failure_of, post_json

tracer = trace.get_tracer(__name__)

SHORTEST_CUT = 200

_REFUSED_FORMAT = (400, 422, 500, 501)


class RemoteEmbedder:
    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.model
        self._endpoint = endpoint
        self._client = endpoint.connect()
        self._batch = endpoint.quirks.embedding_batch
        self._cuts = 0
        self._format = ""

    async def embed(self, texts: Sequence[str]) -> list[Vector]:
        try:
            return await self._in_batches(texts, self._batch)
        except FAILURES as problem:
            raise failure_of(problem, self._endpoint) from None

    async def close(self) -> None:
        await self._client.close()

    async def _in_batches(self, texts: Sequence[str], most: int) -> list[Vector]:
        vectors: list[Vector] = []
        while rest := texts[len(vectors) : len(vectors) + min(most, self._batch)]:
            vectors += await self._batch_or_halves(rest)
        return vectors

    async def _batch_or_halves(self, texts: Sequence[str]) -> list[Vector]:
        try:
            return await self._in_known_format(texts)
        except ProviderError as error:
            is_smallest = len(texts) == 1 and len(texts[0]) <= SHORTEST_CUT
            if is_smallest or not (error.status in (400, 422) or error.is_too_long):
                raise
        if len(texts) == 1:
            self._cuts += 1
            return await self._batch_or_halves([texts[0][: len(texts[0]) // 2]])
        cuts, half = self._cuts, (len(texts) + 1) // 2
        vectors = await self._in_batches(texts, half)
        # If one long text caused the refusal, the provider's batch size is not to blame.
        if self._cuts == cuts:
            self._batch = min(self._batch, half)
        return vectors

    async def _in_known_format(self, texts: Sequence[str]) -> list[Vector]:
        """Base64 is far quicker to read, but some servers refuse it or answer it with no data."""
        if self._format:
            return await self._request(texts, self._format)
        try:
            vectors, self._format = await self._request(texts, "base64"), "base64"
        except (ProviderError, *ODD_REPLY) as problem:
            if getattr(problem, "status", 400) not in _REFUSED_FORMAT:
                raise
            vectors, self._format = await self._request(texts, "float"), "float"
        return vectors

    async def _request(self, texts: Sequence[str], encoding: str) -> list[Vector]:
        await run_request_guard()
        attributes = telemetry.request_attributes("embeddings", self.name)
        with tracer.start_as_current_span(
            f"embeddings {self.name}",
            kind=trace.SpanKind.CLIENT,
            attributes=attributes,
            record_exception=False,
            set_status_on_exception=False,
        ):
            body = {"model": self.name, "input": list(texts), "encoding_format": encoding}
            reply = await post_json(self._client, "/embeddings", body)
        # Gemini leaves out an index of 0.
        items = sorted(reply["data"], key=lambda item: item.get("index") or 0)
        matrix = np.array([_numbers(item["embedding"]) for item in items], np.float32)
        if matrix.ndim != 2 or len(matrix) != len(texts) or not matrix.size:
            raise ValueError("not one vector for each text")
        if not np.isfinite(matrix).all():
            raise ValueError("not finite")
        return list(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12))


def _numbers(embedding: str | list[float]) -> Vector | list[float]:
    """A server may ignore the format that was asked for."""
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding), "<f4")
    return embedding
