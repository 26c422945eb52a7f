"""One way of finding one kind of thing: its source, its encoder and its collection."""

from collections.abc import Sequence
from itertools import accumulate

from peerage_context.index.collection import Collection
from peerage_context.index.cues import CUE, WORDING, blends_of
from peerage_context.index.documents import Document, Source, screened
from peerage_context.index.encoders import Encoder
from peerage_context.index.store import (
    MAX_CHUNKS,
    Address,
    Encoded,
    Match,
    Point,
    VectorStore,
    Where,
)
from peerage_queue.job import Job
from peerage_queue.kinds import WorkKind
from peerage_queue.outcomes import Done, Outcome, more_if
from peerage_runtime.offload import offload_each
from peerage_store.catalog import Workspace, workspace_by_key
from peerage_store.database import transaction
from peerage_store.erasure_guard import confirm_unerased
from peerage_store.statements import Pool, Row

DOCUMENTS_PER_STEP = 256
CHUNKS_PER_STEP = 256
# A read indexes this much of its workspace's backlog itself. Past that, only the newest few.
TAIL = 128
TAIL_UNDER_BACKLOG = 8


class Indexer:
    def __init__(
        self, pool: Pool, store: VectorStore, kind: WorkKind, source: Source, encoder: Encoder
    ) -> None:
        self.kind = kind
        self.encoder = encoder
        self.collection = Collection(pool, store, kind, encoder)
        self._pool = pool
        self._source = source
        # For each subject, the run of cursors that reads have indexed ahead of the worker.
        self._covered: dict[tuple[str, int], range] = {}

    async def open(self) -> None:
        if not self.collection.generation:
            await self.collection.verify()

    async def search(self, query: Encoded, where: Where, limit: int) -> list[Match]:
        return await self.collection.search(query, where, limit, self._source.keys_only)

    async def step(self, job: Job) -> Outcome:
        workspace = await workspace_by_key(self._pool, job.workspace)
        if workspace is None:
            return Done()
        await self.open()
        backlog = await self._source.documents(
            self._pool, job.subject, after=job.cursor, limit=DOCUMENTS_PER_STEP
        )
        if not backlog:
            return Done()
        sizes = accumulate(map(len, await self._keys_of(backlog)))
        batch = job.fit(backlog[: max(1, sum(size <= CHUNKS_PER_STEP for size in sizes))])
        documents = screened(job.screen, self._uncovered(job.subject, batch))
        await self._put(workspace, documents, (job, batch[-1].cursor))
        if batch[-1].cursor + 1 >= self._covered_run(job.subject).stop:
            self._covered.pop((self.collection.generation, job.subject), None)
        return more_if(len(batch) < len(backlog) or len(backlog) == DOCUMENTS_PER_STEP)

    async def cover(self, workspace: Workspace, backlog: Sequence[Row]) -> int:
        """Indexes the unindexed tail for a read, and returns how many items are still left out."""
        behind = sum(row["items"] for row in backlog)
        room = TAIL if behind <= TAIL else TAIL_UNDER_BACKLOG
        for row in backlog:
            subject, limit = row["subject"], min(room, row["items"])
            if not limit:
                break
            room, behind = room - limit, behind - limit
            if row["head"] in self._covered_run(subject):
                continue
            tail = await self._source.documents(
                self._pool, subject, after=row["cursor"], limit=limit, newest=True
            )
            if tail:
                await self._put(workspace, self._uncovered(subject, tail))
                self._note_covered(subject, range(tail[-1].cursor, tail[0].cursor + 1))
        return behind

    async def _put(
        self,
        workspace: Workspace,
        documents: list[Document],
        progress: tuple[Job, int] | None = None,
    ) -> None:
        chunks = [
            (address, number, text)
            for keys in await self._keys_of(documents)
            for number, (address, text) in enumerate(keys)
        ]
        vectors = await self.encoder.documents([text for _, _, text in chunks]) if chunks else []
        points = [
            Point(address.key * MAX_CHUNKS + number, vector, workspace.key, address)
            for (address, number, _), vector in zip(chunks, vectors, strict=True)
        ]
        cued = {d.address.key for d in documents if self.encoder.cues(d)}
        points = [*points, *blends_of(points, cued)]
        async with transaction(self._pool) as tx:
            await confirm_unerased(tx, workspace)
            if workspace.erasing:  # The purge may have passed while these were being encoded.
                kept = await self._source.existing(tx, [d.address.key for d in documents])
                points = [point for point in points if point.address.key in kept]
            if not (progress and progress[0].is_trial):
                await self.collection.write(tx, points)
            if progress:
                await progress[0].advance(tx, progress[1])

    async def _keys_of(self, documents: list[Document]) -> list[list[tuple[Address, str]]]:
        return await offload_each(sum(len(d.text) for d in documents), map(self._keys, documents))

    def _keys(self, document: Document) -> list[tuple[Address, str]]:
        address, cues = document.address, self.encoder.cues(document)
        own = address._replace(session=WORDING) if cues else address
        keys = [(own, text) for text in self.encoder.chunks(document)]
        return keys + [(address._replace(session=CUE), cue) for cue in cues]

    def _covered_run(self, subject: int) -> range:
        return self._covered.get((self.collection.generation, subject), range(0))

    def _uncovered(self, subject: int, documents: list[Document]) -> list[Document]:
        covered = self._covered_run(subject)
        return [document for document in documents if document.cursor not in covered]

    def _note_covered(self, subject: int, run: range) -> None:
        if len(self._covered) > 10_000:  # Left behind when another replica did the work.
            self._covered.clear()
        self._covered[self.collection.generation, subject] = run
