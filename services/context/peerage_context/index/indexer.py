"""Indexes messages or conclusions into one collection, in the background and ahead of a read."""

import asyncio
import logging
from collections.abc import Sequence
from itertools import accumulate

from peerage_context.index.collection import Collection, FindEncoder, Generation
from peerage_context.index.cues import CUE, WORDING, blends_of
from peerage_context.index.encoders import Encoder
from peerage_context.index.sources import EntrySource, IndexEntry, filtered
from peerage_context.index.store import (
    MAX_CHUNKS,
    Address,
    Encoded,
    Match,
    Point,
    VectorStore,
    Where,
)
from peerage_models.request_guard import guard_requests
from peerage_queue.item_filter import ItemFilter
from peerage_queue.job import Job
from peerage_queue.kinds import WorkKind
from peerage_queue.outcomes import Done, Outcome, more_if
from peerage_runtime.offload import offload_each
from peerage_runtime.rpc.errors import public_error
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.erasure.lock import Outdated
from peerage_store.reads.catalog import Workspace, workspace_by_key
from peerage_store.statements import Pool, Row

log = logging.getLogger(__name__)

ENTRIES_PER_STEP = 256
CHUNKS_PER_STEP = 256
# A read indexes this much of its workspace's backlog itself. Past that, only the newest few.
TAIL = 128
TAIL_UNDER_BACKLOG = 8
# How long a step of a rebuild spends on the generation that it replaces.
PREVIOUS_SECONDS = 30


class Indexer:
    def __init__(
        self,
        pool: Pool,
        store: VectorStore,
        kind: WorkKind,
        source: EntrySource,
        encoder: Encoder,
        find_encoder: FindEncoder | None = None,
    ) -> None:
        self.kind = kind
        self.encoder = encoder
        self.collection = Collection(pool, store, kind, encoder, find_encoder)
        self._pool = pool
        self._source = source
        # For each subject, the run of cursors that reads have indexed ahead of the worker.
        self._covered: dict[tuple[Generation, int], range] = {}

    async def search(
        self,
        generation: Generation,
        query: Encoded,
        where: Where,
        limit: int,
        keys_only: bool = False,
    ) -> list[Match]:
        keys_only = keys_only or self._source.keys_only
        return await self.collection.search(generation, query, where, limit, keys_only)

    async def step(self, job: Job) -> Outcome:
        workspace = await workspace_by_key(self._pool, job.workspace)
        if workspace is None:
            return Done()
        generation = await self.collection.writable()
        if not job.is_trial:
            await self._keep_previous_fresh(workspace, job)
        whole, more = await self._batch(generation, job.subject, job.cursor)
        if batch := job.limit_batch(whole):
            entries = filtered(job.item_filter, self._uncovered(generation, job.subject, batch))
            await self._put(generation, workspace, entries, (job, batch[-1].cursor))
            self._note_passed(generation, job.subject, batch[-1].cursor)
        return more_if(more or len(batch) < len(whole))

    async def index_tail(
        self, generation: Generation, workspace: Workspace, backlog: Sequence[Row]
    ) -> int:
        """Indexes the unindexed tail for a read, and returns how many items are still left out."""
        behind = sum(row["items"] for row in backlog)
        room = TAIL if behind <= TAIL else TAIL_UNDER_BACKLOG
        for row in backlog:
            subject, limit = row["subject"], min(room, row["items"])
            if not limit:
                break
            room, behind = room - limit, behind - limit
            if row["head"] in self._covered_run(generation, subject):
                continue
            tail = await self._source.read(
                self._pool, subject, after=row["cursor"], limit=limit, newest=True
            )
            if tail:
                await self._put(generation, workspace, self._uncovered(generation, subject, tail))
                self._note_covered(generation, subject, range(tail[-1].cursor, tail[0].cursor + 1))
        return behind

    async def _keep_previous_fresh(self, workspace: Workspace, job: Job) -> None:
        """Updates the generation that is searched during a rebuild. A failure is only logged."""
        if not (previous := self.collection.previous):
            return
        cursor = await self.collection.previous_cursor(job.subject)
        try:
            async with asyncio.timeout(PREVIOUS_SECONDS):
                batch, _ = await self._batch(previous, job.subject, cursor)
                if batch:
                    new = self._uncovered(previous, job.subject, batch)
                    await self._put(
                        previous, workspace, filtered(ItemFilter(job.item_filter.set_aside), new)
                    )
                    await self.collection.advance_previous(job.subject, batch[-1].cursor)
                    self._note_passed(previous, job.subject, batch[-1].cursor)
        except Outdated:
            raise
        except Exception as problem:
            log.warning(
                "The previous index for %s falls behind: %s", self.kind, public_error(problem)
            )

    async def _batch(
        self, generation: Generation, subject: int, cursor: int
    ) -> tuple[list[IndexEntry], bool]:
        """Returns one step's entries, and whether there are more."""
        backlog = await self._source.read(self._pool, subject, after=cursor, limit=ENTRIES_PER_STEP)
        sizes = accumulate(map(len, await _chunks_of(generation.encoder, backlog)))
        batch = backlog[: max(1, sum(size <= CHUNKS_PER_STEP for size in sizes))]
        return batch, len(batch) < len(backlog) or len(backlog) == ENTRIES_PER_STEP

    async def _put(
        self,
        generation: Generation,
        workspace: Workspace,
        entries: list[IndexEntry],
        progress: tuple[Job, int] | None = None,
    ) -> None:
        with guard_requests(self._source.confirm, self._pool, workspace, entries):
            points = await _points(generation.encoder, workspace.key, entries)
        async with transaction(self._pool) as tx:
            await Inputs(workspace, peers={e.address.peer for e in entries}).lock(tx)
            await self._source.confirm(tx, workspace, entries)
            if not (progress and progress[0].is_trial):
                await self.collection.write(tx, generation, points)
            if progress:
                await progress[0].advance(tx, progress[1])

    def _uncovered(
        self, generation: Generation, subject: int, entries: list[IndexEntry]
    ) -> list[IndexEntry]:
        covered = self._covered_run(generation, subject)
        return [entry for entry in entries if entry.cursor not in covered]

    def _covered_run(self, generation: Generation, subject: int) -> range:
        return self._covered.get((generation, subject), range(0))

    def _note_covered(self, generation: Generation, subject: int, run: range) -> None:
        if len(self._covered) > 10_000:  # Left behind when another replica did the work.
            self._covered.clear()
        self._covered[generation, subject] = run

    def _note_passed(self, generation: Generation, subject: int, cursor: int) -> None:
        if cursor + 1 >= self._covered_run(generation, subject).stop:
            self._covered.pop((generation, subject), None)


async def _points(encoder: Encoder, workspace: int, entries: list[IndexEntry]) -> list[Point]:
    chunks = [
        (address, number, text)
        for texts in await _chunks_of(encoder, entries)
        for number, (address, text) in enumerate(texts)
    ]
    vectors = await encoder.encode([text for _, _, text in chunks]) if chunks else []
    points = [
        Point(address.key * MAX_CHUNKS + number, vector, workspace, address)
        for (address, number, _), vector in zip(chunks, vectors, strict=True)
    ]
    cued = {e.address.key for e in entries if encoder.cues(e)}
    return [*points, *blends_of(points, cued)]


async def _chunks_of(
    encoder: Encoder, entries: list[IndexEntry]
) -> list[list[tuple[Address, str]]]:
    chars = max((len(entry.text) for entry in entries), default=0)
    return await offload_each(chars, (_entry_chunks(encoder, entry) for entry in entries))


def _entry_chunks(encoder: Encoder, entry: IndexEntry) -> list[tuple[Address, str]]:
    address, cues = entry.address, encoder.cues(entry)
    own = address._replace(session=WORDING) if cues else address
    texts = [(own, text) for text in encoder.chunks(entry)]
    return texts + [(address._replace(session=CUE), cue) for cue in cues]
