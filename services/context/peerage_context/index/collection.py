"""One collection, and the generation and watermark that prove it matches Postgres."""

import logging
import secrets
from collections.abc import Sequence

import numpy as np

from peerage_context.index.encoders import Encoder
from peerage_context.index.store import Encoded, Marker, Match, Point, VectorStore, Where
from peerage_domain.errors import ModelUnavailable
from peerage_queue.kinds import WorkKind
from peerage_queue.store import rewind
from peerage_store.database import transaction
from peerage_store.erasure_guard import Outdated
from peerage_store.statements import Connection, Pool, Row, Statements

SQL = Statements("peerage_context", "collection")

log = logging.getLogger(__name__)

SAME_MODEL_SIMILARITY = 0.98


class Collection:
    def __init__(self, pool: Pool, store: VectorStore, kind: WorkKind, encoder: Encoder) -> None:
        self.generation = ""
        self._pool = pool
        self._store = store
        self._kind = kind
        self._encoder = encoder
        self._started = False

    async def verify(self) -> None:
        """Starts a new generation if the index was wiped or restored, or the encoder is new."""
        probe = await self._encoder.probe()
        async with transaction(self._pool) as tx:
            row = await SQL.lock.one(tx, kind=self._kind)
            same_encoder = row["encoder"] == self._encoder.name and _alike(row["probe"], probe)
            if self._started and row["generation"] and not same_encoder:
                # Taking the collection back would start a tug of war during a rolling upgrade.
                self.generation = ""
                raise ModelUnavailable("Another replica has switched the index to a new embedder.")
            if same_encoder and await self._in_step(row):
                generation = row["generation"]
            else:
                generation = await self._start_over(tx, probe, first=not row["generation"])
        self.generation, self._started = generation, True

    async def write(self, tx: Connection, points: Sequence[Point]) -> None:
        row = await SQL.lock.one(tx, kind=self._kind)
        if row["generation"] != self.generation or not await self._in_step(row):
            self.generation = ""
            raise Outdated
        marker = Marker(self.generation, row["watermark"] + 1)
        await self._store.upsert(self._name(self.generation), points, marker)
        await SQL.raise_watermark.run(tx, kind=self._kind)

    async def search(
        self, query: Encoded, where: Where, limit: int, keys_only: bool
    ) -> list[Match]:
        return await self._store.search(self._name(self.generation), query, where, limit, keys_only)

    async def delete(self, where: Where) -> None:
        """From whichever generations exist: an erasure must not wait for the embedder."""
        for name in await self._own_collections():
            if await self._store.marker(name):
                await self._store.delete(name, where)

    async def _in_step(self, row: Row) -> bool:
        marker = await self._store.marker(self._name(row["generation"]))
        # One ahead is a write whose transaction did not commit; it is simply made again.
        return marker is not None and marker.watermark - row["watermark"] in (0, 1)

    async def _start_over(self, tx: Connection, probe: list[float], *, first: bool) -> str:
        if not first:
            log.info("The index for %s is out of step, and is being rebuilt.", self._kind)
        for name in await self._own_collections():
            await self._store.drop(name)
        generation = secrets.token_hex(6)
        await self._store.create(self._name(generation), len(probe) or None)
        await self._store.upsert(self._name(generation), [], Marker(generation, 0))
        await SQL.start_over.run(
            tx, kind=self._kind, generation=generation, encoder=self._encoder.name, probe=probe
        )
        await rewind(tx, self._kind, None)
        return generation

    async def _own_collections(self) -> list[str]:
        return [name for name in await self._store.collections() if name.startswith(self._name(""))]

    def _name(self, generation: str) -> str:
        return f"{self._kind}_{generation}"


def _alike(one: list[float], other: list[float]) -> bool:
    return len(one) == len(other) and (not one or np.dot(one, other) >= SAME_MODEL_SIMILARITY)
