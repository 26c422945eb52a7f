"""Turns texts into sparse vectors for keyword search, and dense ones for search by meaning."""

from collections.abc import Sequence
from functools import partial
from typing import Protocol

from qdrant_edge import Bm25, Bm25Config, TokenizerType

from peerage_context.embedders.embedder import NO_PREFIXES, Embedder, Prefixes, Vector
from peerage_context.index.passages import passages_to_embed
from peerage_context.index.query_vectors import QueryVectors
from peerage_context.index.sources import IndexEntry
from peerage_context.index.store import MAX_CHUNKS, Encoded, Sparse
from peerage_context.index.terms import terms_of, terms_to_find
from peerage_domain.errors import ModelUnavailable
from peerage_runtime.offload import offload, offload_each

PROBE_SENTENCE = "The quick brown fox jumps over the lazy dog."
# Each term costs a search. A request stands before or after the text that is pasted with it.
TERMS_AT_EACH_END = 100


class Encoder(Protocol):
    @property
    def name(self) -> str: ...

    async def probe(self) -> list[float]:
        """Returns its vector for a fixed sentence, or an empty list if its vectors are sparse."""

    def chunks(self, entry: IndexEntry) -> list[str]:
        """Returns the entry's texts, each of which gets one point."""

    def cues(self, entry: IndexEntry) -> Sequence[str]:
        """Returns the entry's cues that get a point of their own."""

    async def encode(self, texts: Sequence[str]) -> Sequence[Encoded]: ...

    async def query(self, text: str) -> Encoded: ...

    def prefetch(self, text: str) -> None:
        """Starts encoding a query that will be needed soon."""


class KeywordEncoder:
    # Change it when queries would no longer match what is indexed. The index is then rebuilt, and
    # replicas that still have the old name cannot search.
    name = "bm25-3"

    def __init__(self) -> None:
        self._bm25 = Bm25(
            Bm25Config(tokenizer=TokenizerType.Whitespace, ascii_folding=True, avg_len=40)
        )

    async def probe(self) -> list[float]:
        return []

    def chunks(self, entry: IndexEntry) -> list[str]:
        """A name in a query matches what that peer said, as well as what is said of them."""
        words = " ".join((entry.speaker, entry.text, *entry.labels, *entry.cues))
        return [words] if entry.text.strip() else []

    def cues(self, entry: IndexEntry) -> Sequence[str]:
        return ()

    async def encode(self, texts: Sequence[str]) -> list[Sparse]:
        vectors = (self._bm25.embed_document(" ".join(terms_of(text))) for text in texts)
        sparse = (Sparse(vector.indices, vector.values) for vector in vectors)
        return await offload_each(max(map(len, texts), default=0), sparse)

    async def query(self, text: str) -> Sparse:
        terms = await offload(len(text), terms_to_find, text)
        if len(distinct := list(dict.fromkeys(terms))) > 2 * TERMS_AT_EACH_END:
            terms = distinct[:TERMS_AT_EACH_END] + distinct[-TERMS_AT_EACH_END:]
        vector = self._bm25.embed_query(" ".join(terms))
        return Sparse(vector.indices, vector.values)

    def prefetch(self, text: str) -> None:
        """Does nothing, because keywords are encoded at once."""


class DenseEncoder:
    def __init__(self, embedder: Embedder, prefixes: Prefixes = NO_PREFIXES) -> None:
        self.name = prefixes.name_of(embedder)
        self._embedder = embedder
        self._prefixes = prefixes
        self._probe: list[float] = []
        self._queries = QueryVectors(self.name, partial(self._embedded, prefixes.query))

    async def probe(self) -> list[float]:
        if not self._probe:
            self._probe = (await self._embedder.embed([PROBE_SENTENCE]))[0].tolist()
        return self._probe

    def chunks(self, entry: IndexEntry) -> list[str]:
        most = MAX_CHUNKS - len(entry.cues) - bool(entry.cues)
        return passages_to_embed(entry.text)[:most]

    def cues(self, entry: IndexEntry) -> Sequence[str]:
        return entry.cues

    async def encode(self, texts: Sequence[str]) -> list[Vector]:
        return await self._embedded(self._prefixes.passage, texts)

    async def _embedded(self, prefix: str, texts: Sequence[str]) -> list[Vector]:
        vectors = await self._embedder.embed([prefix + text for text in texts])
        width = len(await self.probe())
        if any(len(vector) != width for vector in vectors):
            raise ModelUnavailable(
                f"Model {self.name} changed the width of its vectors; restart to re-index."
            )
        return vectors

    async def query(self, text: str) -> Vector:
        return await self._queries.vector_of(text)

    def prefetch(self, text: str) -> None:
        self._queries.prefetch(text)
