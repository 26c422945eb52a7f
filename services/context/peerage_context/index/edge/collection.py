"""A collection in Qdrant Edge: a small shard that takes the writes, and finished ones behind it.

When the small shard is full, a new one takes over, and another process builds a finished shard
from its points. Finished shards of like size are merged in the same way. A point is in one shard.
"""

import asyncio
import json
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import qdrant_edge as edge

from peerage_context.index.edge.builder import build_shard
from peerage_context.index.edge.disk_space import ROOM_TO_WRITE, require_room
from peerage_context.index.edge.shard import (
    POINTS_PER_READ,
    WEIGHT_WITHOUT_CORPUS,
    Shard,
    Stored,
    filter_of,
)
from peerage_context.index.store import (
    MARKER_IDS,
    VECTOR_NAME,
    Encoded,
    Marker,
    Match,
    Sparse,
    Where,
    address_of,
)

# Names the shards, and last the one that takes writes. Without it, the collection's own folder is
# its only shard, as in version 0.1.0.
MANIFEST = "shards.json"
SHARD_PREFIX = "shard-"
# A finished shard is built again when less than this share of its points is left.
LEAST_ALIVE = 0.7
# What a point takes on disk besides its dense vector, generously.
POINT_BYTES = 1500


@dataclass(frozen=True, slots=True)
class ShardSizes:
    # Each search reads all of a plain shard's points that pass its filter.
    plain: int = 10_000
    # Bounds the builder's time and memory, and the pause in which the server opens its result.
    finished: int = 350_000


class EdgeCollection:
    def __init__(self, folder: Path, sizes: ShardSizes) -> None:
        self._folder = folder
        self._sizes = sizes
        names = json.loads((folder / MANIFEST).read_text()) if (folder / MANIFEST).exists() else "."
        self._shards = [Shard.load(folder / name) for name in names]
        self._building: asyncio.Task[None] | None = None
        # What was deleted since the build began, and so must be deleted from its result.
        self._deleted: list[edge.Filter] = []

    def watermarks(self, slots: Sequence[int]) -> dict[int, int]:
        markers = self._shards[-1].payloads(slots)
        return {slot: payload["watermark"] for slot, payload in markers.items()}

    def upsert(self, points: list[edge.Point], marker: Marker | None) -> None:
        *older, newest = self._shards
        newest.upsert(
            [*points, edge.Point(marker.slot, {}, marker.payload())] if marker else points
        )
        self._delete(older, edge.Filter(must=[edge.HasIdCondition({p.id for p in points})]))

    def delete(self, where: Where) -> None:
        self._delete(self._shards, filter_of(where))

    def count(self, where: Where) -> int:
        return sum(shard.count(filter_of(where)) for shard in self._shards)

    def search(self, query: Encoded, where: Where, limit: int, keys_only: bool) -> list[Match]:
        search = partial(
            Shard.search,
            among=filter_of(where),
            limit=limit,
            whole_workspace=not where.conditions(),
        )
        shards = [shard for shard in self._shards if shard.may_hold(where.workspace)]
        if len(shards) == 1:
            hits = search(shards[0], query, corpus=where.corpus(), with_payload=not keys_only)
            return [Match(address_of(hit.id, hit.payload), hit.score) for hit in hits]
        if isinstance(query, Sparse):
            query = _weighted(query, where.corpus(), shards)
        found = [(hit.score, hit.id, s) for s in shards for hit in search(s, query)]
        best = sorted(found, key=lambda hit: -hit[0])[:limit]
        payloads: dict[object, dict[str, int]] = {}
        for shard in () if keys_only else shards:
            payloads |= shard.payloads([point for _, point, holder in best if holder is shard])
        return [Match(address_of(point, payloads.get(point)), score) for score, point, _ in best]

    async def optimize(self) -> bool:
        """Makes one build if one is due, and returns whether it did."""
        self._building = asyncio.create_task(self._optimize())
        before = list(self._shards)
        await asyncio.wait([self._building])
        if not self._building.cancelled():  # As it is when the collection is dropped.
            self._building.result()
        return self._shards != before

    def flush(self) -> None:
        for shard in self._shards:
            shard.flush()

    async def close(self) -> None:
        if self._building and self._building.cancel():
            await asyncio.wait([self._building])
        while self._shards:
            self._shards.pop().engine.close()

    def _delete(self, shards: list[Shard], which: edge.Filter) -> None:
        for shard in shards:
            if shard.delete(which) and self._building and not self._building.done():
                self._deleted.append(which)

    async def _optimize(self) -> None:
        if not self._shards:
            return
        try:
            if self._shards[-1].size >= self._sizes.plain:
                self._start_new_shard()
            if sources := self._due():
                await self._build(sources)
        finally:
            await self._remove_unlisted()

    def _start_new_shard(self) -> None:
        require_room(self._folder, ROOM_TO_WRITE)
        full, new = self._shards[-1], Shard.create(self._new_folder(), self._dimensions())
        new.upsert([edge.Point(slot, {}, held) for slot, held in full.payloads(MARKER_IDS).items()])
        full.flush()
        new.flush()
        self._list([*self._shards, new])

    def _due(self) -> list[Shard]:
        """The shards that need a build, and finished ones that are about as large."""
        older = self._shards[:-1]
        due = [s for s in older if not s.counts or s.size < LEAST_ALIVE * s.counts.points()]
        for shard in sorted(set(older) - set(due), key=lambda shard: shard.size):
            so_far = sum(source.size for source in due)
            if due and shard.size <= min(1.5 * so_far, self._sizes.finished - so_far):
                due.append(shard)
        return due

    async def _build(self, sources: list[Shard]) -> None:
        self._deleted.clear()  # Those are already gone from the sources.
        dimensions, points = self._dimensions(), sum(source.size for source in sources)
        # The builder holds its points twice while it orders them.
        copied = points + min(points, self._sizes.finished)
        require_room(self._folder, ROOM_TO_WRITE + copied * (4 * (dimensions or 0) + POINT_BYTES))
        batches = filter(None, chain.from_iterable(source.read() for source in sources))
        built: list[Shard] = []
        try:
            for some in _runs(batches, self._sizes.finished // POINTS_PER_READ + len(sources)):
                await build_shard(folder := self._new_folder(), dimensions, some)
                built.append(Shard.load(folder))
            while self._deleted:
                which = self._deleted.pop()
                for shard in built:
                    shard.delete(which)
                await asyncio.sleep(0)
            # Nothing is awaited between the last of those and the switch.
            self._list([*built, *(shard for shard in self._shards if shard not in sources)])
        finally:
            for shard in {*built, *sources} - set(self._shards):
                shard.engine.close()

    def _list(self, shards: list[Shard]) -> None:
        """The one step at which the collection changes its shards, on disk and in memory."""
        draft = self._folder / f"{MANIFEST}.new"
        with draft.open("w") as file:
            json.dump([str(shard.folder.relative_to(self._folder)) for shard in shards], file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._folder / MANIFEST)
        self._shards = shards

    async def _remove_unlisted(self) -> None:
        """Shards that were replaced, and those whose build was cut short."""
        listed = {shard.folder for shard in self._shards}
        for path in list(self._folder.glob(f"{SHARD_PREFIX}*" if self._folder in listed else "*")):
            if path.is_dir() and path not in listed:
                await asyncio.to_thread(shutil.rmtree, path, ignore_errors=True)

    def _new_folder(self) -> Path:
        return self._folder / f"{SHARD_PREFIX}{secrets.token_hex(4)}"

    def _dimensions(self) -> int | None:
        config = json.loads((self._shards[-1].folder / "edge_config.json").read_text())
        return int(config["vectors"][VECTOR_NAME]["size"]) if config["vectors"] else None


def _weighted(query: Sparse, corpus: Where, shards: list[Shard]) -> Sparse:
    """Weighs each word by its rarity in all the shards, as Qdrant does in one."""
    counts = np.add.reduce([shard.frequencies(corpus, query.indices) for shard in shards])
    rarity = np.log((counts[0] + 1) / (counts[1:] + 0.5))
    return Sparse(query.indices, (rarity * query.values / WEIGHT_WITHOUT_CORPUS).tolist())


def _runs(batches: Iterator[list[Stored]], length: int) -> Iterator[Iterator[list[Stored]]]:
    for first in batches:
        yield chain([first], islice(batches, length - 1))
