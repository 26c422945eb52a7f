"""An embedder behind any OpenAI-compatible endpoint."""

import json
from collections.abc import Sequence

import numpy as np
import openai
from opentelemetry import trace

from peerage_models import genai
from peerage_models.embedder import Vector
from peerage_models.endpoint import Endpoint

tracer = trace.get_tracer(__name__)

MAX_BATCH = 128
SHORTEST_CUT = 200


class RemoteEmbedder:
    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.model
        self._endpoint = endpoint
        self._client = endpoint.connect()
        self._batch = MAX_BATCH

    async def embed(self, texts: Sequence[str]) -> list[Vector]:
        vectors: list[Vector] = []
        try:
            while len(vectors) < len(texts):
                vectors += await self._leading(texts[len(vectors) : len(vectors) + self._batch])
        except (openai.OpenAIError, LookupError, TypeError, ValueError) as problem:
            raise self._endpoint.failure(problem) from None
        return vectors

    async def close(self) -> None:
        await self._client.close()

    async def _leading(self, texts: Sequence[str]) -> list[Vector]:
        """Embeds as many of the first texts as the provider takes at once."""
        offered = len(texts)
        while True:
            try:
                vectors = await self._request(texts)
            except openai.APIStatusError as refusal:
                if refusal.status_code not in (400, 413, 422):
                    raise
                if len(texts) > 1:
                    texts = texts[: len(texts) // 2]
                elif len(texts[0]) > SHORTEST_CUT:
                    texts, offered = [texts[0][: len(texts[0]) // 2]], 1
                else:
                    raise
            else:
                if len(texts) < offered:
                    self._batch = len(texts)
                return vectors

    async def _request(self, texts: Sequence[str]) -> list[Vector]:
        attributes = genai.request_attributes("embeddings", self.name)
        with tracer.start_as_current_span(
            f"embeddings {self.name}",
            kind=trace.SpanKind.CLIENT,
            attributes=attributes,
            record_exception=False,
            set_status_on_exception=False,
        ):
            # Floats, because some servers ignore a request for base64 or answer it with no data.
            # Raw bytes, because the client's typed reply costs far more than the call.
            body = {"model": self.name, "input": list(texts), "encoding_format": "float"}
            reply = await self._client.post("/embeddings", body=body, cast_to=bytes)
        items = sorted(json.loads(reply)["data"], key=lambda item: item.get("index", 0))
        matrix = np.array([item["embedding"] for item in items], np.float32)
        if matrix.ndim != 2 or len(matrix) != len(texts) or not matrix.size:
            raise ValueError("not one vector for each text")
        if not np.isfinite(matrix).all():
            raise ValueError("not finite")
        return list(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12))
