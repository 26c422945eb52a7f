"""Manages a collection's generations: the current one and, during a rebuild, the previous one."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from peerage_context.index.encoders import Encoder
from peerage_context.index.markers import Markers, collection_name
from peerage_context.index.store import LAYOUT, Encoded, Marker, Match, Point, VectorStore, Where
from peerage_domain.errors import ModelUnavailable
from peerage_queue.kinds import WorkKind
from peerage_queue.set_aside import release_kind
from peerage_queue.store import rewind
from peerage_store.database import transaction
from peerage_store.erasure.lock import Outdated
from peerage_store.statements import Connection, Pool, Row, Statements

SQL = Statements(__package__, "collection")

log = logging.getLogger(__name__)

SAME_MODEL_SIMILARITY = 0.98
PREVIOUS_PROBE_SECONDS = 3
SUPERSEDED = "Another replica has switched the index to a new embedder or layout."

# Finds a previous encoder by its name, if it is still available.
FindEncoder: TypeAlias = Callable[[str], Awaitable[Encoder | None]]


@dataclass(frozen=True, slots=True)
class Generation:
    """A collection in the store, with the encoder that makes its vectors."""

    id: str
    encoder: Encoder
    is_previous: bool = False


class Collection:
    def __init__(
        self,
        pool: Pool,
        store: VectorStore,
        kind: WorkKind,
        encoder: Encoder,
        find_encoder: FindEncoder | None = None,
    ) -> None:
        # Each is None unless this process can encode for it.
        self.current: Generation | None = None
        self.previous: Generation | None = None
        self._pool = pool
        self._store = store
        self._kind = kind
        self._encoder = encoder
        self._find_encoder = find_encoder
        self._started = False

    async def verify(self) -> None:
        """Starts a rebuild if the index was wiped or restored, or its encoder or layout is new."""
        probe = await self._encoder.probe()
        async with transaction(self._pool) as tx:
            row = await SQL.lock.one(tx, kind=self._kind)
            # Dropped one round late, so that the reads which were using them have ended.
            await self._drop_all_but(row["generation"], row["previous_generation"])
            ours = row["layout"] == LAYOUT and await _built_by(self._encoder, row)
            # Rebuilding over a newer replica's index would never end during a rolling upgrade.
            if not ours and row["generation"] and (self._started or row["layout"] > LAYOUT):
                pass
            elif not (ours and await self._markers(row["generation"]).in_step(tx, row)):
                row, ours = await self._start_over(tx, row, probe), True
            elif row["previous_generation"] and not await self._needs_previous(tx, row):
                log.info("The index for %s has been rebuilt.", self._kind)
                row = await SQL.forget_previous.one(tx, kind=self._kind)
        current = Generation(row["generation"], self._encoder) if ours else None
        previous = await self._previous_in(row)
        for generation in {current, previous} - {self.current, self.previous}:
            if generation:
                await self._store.index_fields(self._name(generation.id))
        self.current, self.previous, self._started = current, previous, True

    async def writable(self) -> Generation:
        if not self.current:
            await self.verify()
        if not self.current:
            raise ModelUnavailable(SUPERSEDED)
        return self.current

    async def readable(self, workspace: int) -> list[Generation]:
        """Returns the preferred one first. A workspace switches once its own part is rebuilt."""
        if not self.current:
            await self.verify()
        current, previous = self.current, self.previous
        if not (current or previous):
            raise ModelUnavailable(SUPERSEDED)
        if current and previous and not await self._is_rebuilding(workspace):
            previous = None
        return [generation for generation in (previous, current) if generation]

    async def write(self, tx: Connection, generation: Generation, points: Sequence[Point]) -> None:
        marker = None
        if not (generation.is_previous or (marker := await self._markers(generation.id).next(tx))):
            self.current = None
            raise Outdated
        await self._store.upsert(self._name(generation.id), points, marker)

    async def previous_cursor(self, subject: int) -> int:
        return await SQL.previous_cursor.value(self._pool, kind=self._kind, subject=subject) or 0

    async def advance_previous(self, subject: int, cursor: int) -> None:
        await SQL.advance_previous.run(self._pool, kind=self._kind, subject=subject, cursor=cursor)

    async def search(
        self, generation: Generation, query: Encoded, where: Where, limit: int, keys_only: bool
    ) -> list[Match]:
        return await self._store.search(self._name(generation.id), query, where, limit, keys_only)

    async def delete(self, where: Where) -> None:
        """Deletes from every stored generation, so that an erasure never waits for the embedder."""
        for generation in await self._stored():
            if await self._is_readable(generation):
                await self._store.delete(self._name(generation), where)

    async def _start_over(self, tx: Connection, row: Row, probe: list[float]) -> Row:
        generation = secrets.token_hex(6)
        await self._store.create(self._name(generation), len(probe) or None)
        await self._store.upsert(self._name(generation), [], Marker(generation, 0))
        await self._markers(generation).make_slots(tx)
        if row["generation"]:
            log.info("The index for %s is out of step, and is being rebuilt.", self._kind)
        # A rebuild that restarts keeps the last complete generation, and drops the unfinished one.
        if not await self._needs_previous(tx, row):
            await SQL.forget_previous.run(tx, kind=self._kind)
            if await self._is_readable(row["generation"]):
                await SQL.keep_as_previous.run(tx, kind=self._kind)
        await rewind(tx, self._kind, None)
        await release_kind(tx, self._kind)
        made = {"encoder": self._encoder.name, "probe": probe, "layout": LAYOUT}
        return await SQL.start_over.one(tx, kind=self._kind, generation=generation, **made)

    async def _needs_previous(self, tx: Connection, row: Row) -> bool:
        if not await self._is_readable(row["previous_generation"]):
            return False
        return bool(await SQL.is_rebuilding.value(tx, kind=self._kind))

    async def _is_rebuilding(self, workspace: int) -> bool:
        asked = {"kind": self._kind, "workspace": workspace}
        return bool(await SQL.is_rebuilding_workspace.value(self._pool, **asked))

    async def _previous_in(self, row: Row) -> Generation | None:
        if not (generation := row["previous_generation"]):
            return None
        if await _built_by(self._encoder, row, "previous_"):
            return Generation(generation, self._encoder, is_previous=True)
        if self._find_encoder and (found := await self._find_encoder(row["previous_encoder"])):
            with suppress(ModelUnavailable, TimeoutError):
                async with asyncio.timeout(PREVIOUS_PROBE_SECONDS):
                    if await _built_by(found, row, "previous_"):
                        return Generation(generation, found, is_previous=True)
        return None

    async def _drop_all_but(self, *kept: str) -> None:
        for generation in set(await self._stored()) - set(kept):
            await self._store.drop(self._name(generation))

    async def _is_readable(self, generation: str) -> bool:
        return bool(generation and await self._store.watermarks(self._name(generation), [0]))

    async def _stored(self) -> list[str]:
        prefix, names = self._name(""), await self._store.collections()
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]

    def _markers(self, generation: str) -> Markers:
        return Markers(self._store, self._kind, generation)

    def _name(self, generation: str) -> str:
        return collection_name(self._kind, generation)


async def _built_by(encoder: Encoder, row: Row, prefix: str = "") -> bool:
    """Checks the encoder's probe vector too, because two models can have the same name."""
    if row[f"{prefix}encoder"] != encoder.name:
        return False
    one, other = row[f"{prefix}probe"], await encoder.probe()
    return len(one) == len(other) and (not one or np.dot(one, other) >= SAME_MODEL_SIMILARITY)
