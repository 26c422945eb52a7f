"""Finds candidates by keyword and by meaning. Postgres decides which of them may be shown."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from peerage.v1.context_pb2 import IndexLag
from peerage_context.index import sources
from peerage_context.index.collection import FindEncoder, Generation
from peerage_context.index.encoders import Encoder
from peerage_context.index.indexer import Indexer
from peerage_context.index.store import Encoded, Match, VectorStore, Where
from peerage_context.ranking.query import ParsedQuery
from peerage_domain.errors import ModelUnavailable, Unavailable
from peerage_queue.kinds import WorkKind
from peerage_store.erasure.lock import Outdated
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "index")

# How long a read spends indexing the tail (the items that still wait) before it goes on.
TAIL_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Indexers:
    keyword: Indexer
    dense: Indexer


@dataclass(slots=True)
class PreparedSearch:
    """An encoded query, which can be run many times. `dense` is None if the embedder failed."""

    indexers: Indexers
    # The words that `keyword` stands for.
    query: str
    keyword: Encoded
    dense: Encoded | None = None
    lag: IndexLag = field(default_factory=IndexLag)
    # What each indexer searches. During a rebuild it may be the generation before.
    generations: dict[Indexer, Generation] = field(default_factory=dict)

    async def by_keyword(self, where: Where, limit: int) -> list[Match]:
        indexer = self.indexers.keyword
        return await indexer.search(self.generations[indexer], self.keyword, where, limit)

    async def by_meaning(self, where: Where, limit: int, keys_only: bool = False) -> list[Match]:
        if self.dense is None:
            return []
        indexer = self.indexers.dense
        return await indexer.search(self.generations[indexer], self.dense, where, limit, keys_only)


class Index:
    def __init__(
        self, pool: Pool, store: VectorStore, keywords: Encoder, dense: Encoder, find: FindEncoder
    ) -> None:
        self._pool = pool
        self.messages = Indexers(
            Indexer(pool, store, WorkKind.INDEX_MESSAGES, sources.MESSAGES, keywords),
            Indexer(pool, store, WorkKind.EMBED_MESSAGES, sources.MESSAGES_TO_EMBED, dense, find),
        )
        self.conclusions = Indexers(
            Indexer(pool, store, WorkKind.INDEX_CONCLUSIONS, sources.CONCLUSIONS, keywords),
            Indexer(pool, store, WorkKind.EMBED_CONCLUSIONS, sources.CONCLUSIONS, dense, find),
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
        parsed: ParsedQuery,
        *,
        subjects: Sequence[int] | None = None,
    ) -> PreparedSearch:
        """`subjects` are the only sessions, or peers, whose unindexed tail matters to the read."""
        words = parsed.keywords
        generation, keyword = await _encoded(indexers.keyword, workspace, words)
        search = PreparedSearch(
            indexers, words, keyword, generations={indexers.keyword: generation}
        )
        try:
            generation, search.dense = await _encoded(indexers.dense, workspace, parsed.meaning)
            search.generations[indexers.dense] = generation
        except ModelUnavailable:
            search.lag.embedder_failed = True
        behind = await self.index_tail(workspace, search.generations, subjects)
        search.lag.keyword_items = behind[indexers.keyword]
        search.lag.dense_items = behind.get(indexers.dense, 0)
        return search

    async def index_tail(
        self,
        workspace: Workspace,
        generations: dict[Indexer, Generation],
        subjects: Sequence[int] | None,
    ) -> dict[Indexer, int]:
        """Indexes waiting items for a read, and returns how many each indexer still lacks."""
        work = SQL.of_one_subject if subjects and len(subjects) == 1 else SQL.among_open_work
        backlog = await SQL.backlog.rows(
            self._pool,
            work=work.clause(),
            workspace=workspace.key,
            kinds=[indexer.kind for indexer in generations],
            previous=[indexer.kind for indexer, read in generations.items() if read.is_previous],
            subjects=subjects,
        )
        return {
            i: await _index_tail(i, read, workspace, backlog) for i, read in generations.items()
        }


async def _encoded(indexer: Indexer, workspace: Workspace, text: str) -> tuple[Generation, Encoded]:
    """Returns the first generation whose encoder answers, with the query as it encodes it."""
    if not indexer.collection.current:
        # Opening the collection needs the encoder too, and would wait longer for it than a query.
        await indexer.encoder.query(text)
    *preferred, last = await indexer.collection.readable(workspace.key)
    for generation in preferred:
        with suppress(ModelUnavailable):
            return generation, await generation.encoder.query(text)
    return last, await last.encoder.query(text)


async def _index_tail(
    indexer: Indexer, generation: Generation, workspace: Workspace, backlog: list[Row]
) -> int:
    own = [row for row in backlog if row["kind"] == indexer.kind and row["items"]]
    if not own:
        return 0
    try:
        async with asyncio.timeout(TAIL_SECONDS):
            return await indexer.index_tail(generation, workspace, own)
    except (Unavailable, Outdated, TimeoutError):
        return sum(row["items"] for row in own)
