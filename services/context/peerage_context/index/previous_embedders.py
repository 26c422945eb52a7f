"""Finds the embedder that an index was made with, so that it serves until the new one is built."""

import asyncio
from collections.abc import Awaitable, Callable

from peerage_context.embedders.embedder import Embedder, split_name
from peerage_context.index.encoders import DenseEncoder, Encoder


class PreviousEmbedders:
    def __init__(self, open_embedder: Callable[[str], Awaitable[Embedder | None]]) -> None:
        self._open_embedder = open_embedder
        self._found: dict[str, Encoder | None] = {}
        self._opening = asyncio.Lock()

    async def find(self, name: str) -> Encoder | None:
        async with self._opening:
            if name not in self._found:
                model, prefixes = split_name(name)
                embedder = await self._open_embedder(model)
                self._found[name] = DenseEncoder(embedder, prefixes) if embedder else None
        return self._found[name]
