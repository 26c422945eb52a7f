"""Embeds the queries of reads: each once, several to a call, and without waiting long."""

import asyncio
import hashlib
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable

from peerage_domain.errors import ModelUnavailable
from peerage_models.embedder import Vector

CACHED_QUERIES = 1024
# A read waits this long for the embedder and, once it has failed, leaves it alone this long.
READ_PATIENCE_SECONDS = 3
COOL_OFF_SECONDS = 2
MAX_QUERY_CHARS = 2000
# While a call is under way, further queries gather for up to this long, and go together.
GATHER_SECONDS = 0.025
# And then for so many turns of the event loop, which take no time unless the process is busy.
GATHER_TURNS = 30


class QueryVectors:
    def __init__(self, model: str, embed: Callable[[list[str]], Awaitable[list[Vector]]]) -> None:
        self._model = model
        self._embed = embed
        self._known: OrderedDict[bytes, Vector] = OrderedDict()
        self._failed_at = -float("inf")
        self._unsent: list[str] = []
        self._last_call: asyncio.Task[list[Vector]] | None = None

    async def vector_of(self, text: str) -> Vector:
        text = text[:MAX_QUERY_CHARS]
        key = hashlib.blake2b(text.encode(), digest_size=16).digest()
        if key not in self._known:
            self._known[key] = await self._from_the_next_call(text)
            if len(self._known) > CACHED_QUERIES:
                self._known.popitem(last=False)
        return self._known[key]

    async def _from_the_next_call(self, text: str) -> Vector:
        if time.monotonic() - self._failed_at > COOL_OFF_SECONDS:
            place = len(self._unsent)
            self._unsent.append(text)
            if self._last_call is None or not place:
                self._last_call = asyncio.create_task(self._call(after=self._last_call))
            # A reader who leaves must not cancel the others' call.
            if vectors := await asyncio.shield(self._last_call):
                return vectors[place]
        raise ModelUnavailable(f"Model {self._model} is not answering.")

    async def _call(self, after: asyncio.Task[list[Vector]] | None) -> list[Vector]:
        """Returns nothing if it fails."""
        if after and not after.done():
            await asyncio.wait([after], timeout=GATHER_SECONDS)
            for _ in range(GATHER_TURNS):
                await asyncio.sleep(0)
        texts, self._unsent = self._unsent, []
        try:
            async with asyncio.timeout(READ_PATIENCE_SECONDS):
                return await self._embed(texts)
        except (ModelUnavailable, TimeoutError):
            self._failed_at = time.monotonic()
            return []
