"""A reranker behind the `/rerank` endpoint that Cohere, Jina, vLLM and llama.cpp share."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence

from opentelemetry import trace

from peerage_domain.errors import ModelUnavailable
from peerage_models import telemetry
from peerage_models.endpoint import Endpoint

log = logging.getLogger(__name__)
tracer = trace.get_tracer(__name__)

# After a failure it is left alone this long, so that each search does not wait for it again.
COOL_OFF_SECONDS = 2


class Reranker:
    def __init__(self, endpoint: Endpoint) -> None:
        import httpx  # Not needed until a reranker is set.

        self.name = endpoint.model
        self._timeout = endpoint.timeout
        headers = {"authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
        self._client = httpx.AsyncClient(
            base_url=endpoint.base_url, headers=headers, timeout=None, **endpoint.http_options()
        )
        self._failures = (httpx.HTTPError, TimeoutError, LookupError, TypeError, ValueError)
        self._failed_at = -math.inf

    async def relevance(self, query: str, documents: Sequence[str]) -> list[float]:
        """One score for each document, on the model's own scale. Raises ModelUnavailable."""
        if time.monotonic() - self._failed_at > COOL_OFF_SECONDS:
            try:
                async with asyncio.timeout(self._timeout):
                    return await self._request(query, documents)
            except self._failures as failure:
                # Search goes on without it, so a wrong key or path would otherwise go unnoticed.
                reply = getattr(failure, "response", None)
                cause = f"HTTP {reply.status_code}" if reply else type(failure).__name__
                log.warning("Reranker %s failed (%s); hits keep their order.", self.name, cause)
                self._failed_at = time.monotonic()
        raise ModelUnavailable(f"Model {self.name} is not answering.")

    async def close(self) -> None:
        await self._client.aclose()

    async def _request(self, query: str, documents: Sequence[str]) -> list[float]:
        body = {"model": self.name, "query": query, "documents": documents, "top_n": len(documents)}
        with tracer.start_as_current_span(
            f"rerank {self.name}",
            kind=trace.SpanKind.CLIENT,
            attributes=telemetry.request_attributes("rerank", self.name),
            record_exception=False,
            set_status_on_exception=False,
        ):
            reply = (await self._client.post("rerank", json=body)).raise_for_status()
        by_index = {r["index"]: float(r["relevance_score"]) for r in reply.json()["results"]}
        scores = [by_index[index] for index in range(len(documents))]
        if not all(map(math.isfinite, scores)):
            raise ValueError("not finite")
        return scores
