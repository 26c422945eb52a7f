"""Finds candidates by keyword and by meaning. Postgres decides which of them may be shown."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from peerage.v1.context_pb2 import IndexLag
from peerage_context.index import documents
from peerage_context.index.encoders import Encoder
from peerage_context.index.indexer import Indexer
from peerage_context.index.store import Encoded, Match, VectorStore, Where
from peerage_context.ranking.question import Question
from peerage_domain.errors import ModelUnavailable
from peerage_queue.kinds import WorkKind
from peerage_store.catalog import Workspace
from peerage_store.erasure_guard import Outdated
from peerage_store.statements import Pool, Row, Statements

SQL = Statements("peerage_context", "index")

# How long a read spends embedding the unindexed tail before it goes on without it.
TAIL_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Indexers:
    keyword: Indexer
    dense: Indexer


@dataclass(slots=True)
class Search:
    """A query that is ready to run, as often as needed. Without `dense`, the embedder failed."""

    indexers: Indexers
    # The words that `keyword` stands for.
    query: str
    keyword: Encoded
    dense: Encoded | None = None
    lag: IndexLag = field(default_factory=IndexLag)

    async def by_keyword(self, where: Where, limit: int) -> list[Match]:
        return await self.indexers.keyword.search(self.keyword, where, limit)

    async def by_meaning(self, where: Where, limit: int) -> list[Match]:
        if self.dense is None:
            return []
        return await self.indexers.dense.search(self.dense, where, limit)


class Index:
    def __init__(self, pool: Pool, store: VectorStore, keywords: Encoder, dense: Encoder) -> None:
        self._pool = pool
        self.messages = Indexers(
            Indexer(pool, store, WorkKind.INDEX_MESSAGES, documents.MESSAGES, keywords),
            Indexer(pool, store, WorkKind.EMBED_MESSAGES, documents.MESSAGES_TO_EMBED, dense),
        )
        self.conclusions = Indexers(
            Indexer(pool, store, WorkKind.INDEX_CONCLUSIONS, documents.CONCLUSIONS, keywords),
            Indexer(pool, store, WorkKind.EMBED_CONCLUSIONS, documents.CONCLUSIONS, dense),
        )

    @property
    def indexers(self) -> list[Indexer]:
        both = self.messages, self.conclusions
        return [*(indexers.keyword for indexers in both), *(indexers.dense for indexers in both)]

    async def verify(self) -> None:
        for indexer in self.indexers:
            await indexer.collection.verify()

    async def prepare(
        self,
        indexers: Indexers,
        workspace: Workspace,
        question: Question,
        *,
        subjects: Sequence[int] | None = None,
    ) -> Search:
        """`subjects` are the only sessions, or peers, whose unindexed tail matters to the read."""
        words = question.keywords
        search = Search(indexers, words, await indexers.keyword.encoder.query(words))
        await indexers.keyword.open()
        try:
            search.dense = await indexers.dense.encoder.query(question.meaning)
            await indexers.dense.open()
        except ModelUnavailable:
            search.dense, search.lag.embedder_failed = None, True
        backlog = await self.backlog(workspace, [indexers.keyword, indexers.dense], subjects)
        search.lag.keyword_items = await cover(indexers.keyword, workspace, backlog)
        if search.dense is not None:
            search.lag.dense_items = await cover(indexers.dense, workspace, backlog)
        return search

    async def backlog(
        self, workspace: Workspace, indexers: list[Indexer], subjects: Sequence[int] | None
    ) -> list[Row]:
        kinds = [indexer.kind for indexer in indexers]
        return await SQL.backlog.rows(
            self._pool, workspace=workspace.key, kinds=kinds, subjects=subjects
        )


async def cover(indexer: Indexer, workspace: Workspace, backlog: list[Row]) -> int:
    own = [row for row in backlog if row["kind"] == indexer.kind and row["items"]]
    if not own:
        return 0
    try:
        async with asyncio.timeout(TAIL_SECONDS):
            return await indexer.cover(workspace, own)
    except (ModelUnavailable, Outdated, TimeoutError):
        await indexer.open()
        return sum(row["items"] for row in own)
