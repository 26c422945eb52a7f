"""Embeds search queries, with a cache, batching and a short timeout."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable

from peerage_context.embedders.embedder import Vector, text_hash
from peerage_domain.errors import ModelUnavailable

CACHED_QUERIES = 1024
# A read waits this long for the embedder and, once it has failed, leaves it alone this long.
READ_TIMEOUT_SECONDS = 3
COOL_OFF_SECONDS = 2
MAX_QUERY_CHARS = 2000
# While a call is under way, further queries gather for up to this long, and go together.
GATHER_SECONDS = 0.025
# They then gather for this many turns of the event loop, which are instant unless it is busy.
GATHER_TURNS = 30

_Call = asyncio.Task[list[Vector]]


class QueryVectors:
    def __init__(self, model: str, embed: Callable[[list[str]], Awaitable[list[Vector]]]) -> None:
        self._model = model
        self._embed = embed
        self._known: OrderedDict[bytes, Vector] = OrderedDict()
        # For each query that is being embedded: its call, and its position in that call.
        self._pending: dict[bytes, tuple[_Call, int]] = {}
        self._failed_at = -float("inf")
        self._unsent: list[str] = []
        self._last_call: _Call | None = None

    def prefetch(self, text: str) -> None:
        """Starts embedding it, so that the embedder works while the caller does something else."""
        text = text[:MAX_QUERY_CHARS]
        key, cooling = text_hash(text), time.monotonic() - self._failed_at <= COOL_OFF_SECONDS
        if key in self._known or key in self._pending or cooling:
            return
        if self._last_call is None or not self._unsent:
            self._last_call = asyncio.create_task(self._call(after=self._last_call))
        self._pending[key] = self._last_call, len(self._unsent)
        self._unsent.append(text)

    async def vector_of(self, text: str) -> Vector:
        self.prefetch(text)
        key = text_hash(text[:MAX_QUERY_CHARS])
        if key in self._known:
            return self._known[key]
        if key in self._pending:
            call, position = self._pending[key]
            # A reader who leaves must not cancel the others' call.
            if vectors := await asyncio.shield(call):
                return vectors[position]
        raise ModelUnavailable(f"Model {self._model} is not answering.")

    async def _call(self, after: _Call | None) -> list[Vector]:
        """Embeds the unsent queries. Returns an empty list if that fails."""
        if after and not after.done():
            await asyncio.wait([after], timeout=GATHER_SECONDS)
            for _ in range(GATHER_TURNS):
                await asyncio.sleep(0)
        texts, self._unsent = self._unsent, []
        keys = [text_hash(text) for text in texts]
        try:
            async with asyncio.timeout(READ_TIMEOUT_SECONDS):
                vectors = await self._embed(texts)
        except (ModelUnavailable, TimeoutError) as problem:
            # One refused query must not turn off search by meaning for the other callers.
            if not getattr(problem, "may_be_the_text", False):
                self._failed_at = time.monotonic()
            return []
        finally:
            for key in keys:
                del self._pending[key]
        self._known.update(zip(keys, vectors, strict=True))
        while len(self._known) > CACHED_QUERIES:
            self._known.popitem(last=False)
        return vectors
