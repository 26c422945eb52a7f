"""Runs a search: the index gives candidates, Postgres confirms them, and they are ranked."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from peerage.v1.context_pb2 import IndexLag
from peerage_context.index.index import Index, PreparedSearch
from peerage_context.index.store import Where
from peerage_context.ranking.candidates import Candidate, Hit
from peerage_context.ranking.conclusions import (
    COMPARED,
    fuse_with_cues,
    newer_first,
    rank_conclusions,
)
from peerage_context.ranking.fusion import POOL, IndexMatches
from peerage_context.ranking.messages import rank_messages
from peerage_context.ranking.query import ParsedQuery, parse_query, possible_names
from peerage_context.ranking.steps import RankingStep
from peerage_context.search.matches import conclusion_matches, message_matches, replies_to
from peerage_context.search.relevance import relevant
from peerage_context.search.rerank import SHORTLIST, rerank
from peerage_context.search.rerank_client import Reranker
from peerage_runtime.offload import offload
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.catalog import Workspace
from peerage_store.reads.messages import MessageView
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "searcher")

# When the view turns most candidates down, the search is run again over this many visible rows.
MAX_VISIBLE_KEYS = 100_000
# Conclusions asked for beyond the limit, since some turn out to be merged or replaced.
SPARE = 10


@dataclass(frozen=True, slots=True)
class SearchResult:
    hits: list[Hit]
    search: PreparedSearch

    @property
    def lag(self) -> IndexLag:
        return self.search.lag


class Searcher:
    def __init__(self, pool: Pool, index: Index, reranker: Reranker | None) -> None:
        self.embedder = index.messages.dense.encoder.name
        self.reranker = reranker.name if reranker else ""
        self._pool = pool
        self._index = index
        self._reranker = reranker

    async def messages(
        self,
        view: MessageView,
        query: str,
        limit: int,
        asked_at: datetime | None,
        skipped: frozenset[RankingStep],
        floor: float | None = 0,
    ) -> SearchResult:
        """If `floor` is None, the hits get neither a passage nor a relevance."""
        workspace = view.bounds.workspace
        peers = {} if RankingStep.SPEAKER in skipped else await self._named_peers(workspace, query)
        parsed = parse_query(query, peers, day_in(workspace, asked_at))
        sessions = view.bounds.sessions if view.session is None else [view.session]
        where = Where(workspace.key, None if view.author is None else [view.author], sessions)
        search = await self._index.prepare(
            self._index.messages, workspace, parsed, subjects=sessions
        )
        matches = await self._visible_matches(view, search, where, limit, parsed, skipped)
        if parsed.wants_neighbours and RankingStep.NEIGHBOURS not in skipped:
            matches.replies = await replies_to(matches, view, self._pool)
        reranker = None if RankingStep.RERANKER in skipped else self._reranker
        ranked = rank_messages(matches, parsed, skipped)
        wanted = max(limit, SHORTLIST if reranker else 0)
        hits = await self._relevant_messages(view, search, ranked, wanted, floor)
        if reranker:
            hits = await rerank(reranker, query, hits, search.lag)
        return SearchResult(hits[:limit], search)

    def prefetch(self, query: str) -> None:
        """Starts embedding a query that `conclusions` will soon be called with."""
        self._index.conclusions.dense.encoder.prefetch(query)

    async def conclusions(
        self, view: BeliefView, query: str, limit: int, max_distance: float | None = None
    ) -> SearchResult:
        workspace = view.bounds.workspace
        # Embedded as it stands, so that max_distance is a distance from the caller's own words.
        parsed = await offload(len(query), parse_query, query, {}, None)
        parsed = replace(parsed, meaning=query)
        observed = None if view.observed is None else [view.observed]
        where = Where(workspace.key, observed, peer_statistics=True)
        search = await self._index.prepare(
            self._index.conclusions, workspace, parsed, subjects=where.peers
        )
        size = max(POOL, limit + SPARE)
        wanted = max(limit, SHORTLIST if self._reranker else COMPARED)
        near, more = await _conclusion_candidates(search, where, size, parsed, max_distance)
        hits = await self._confirm_conclusions(view, near, wanted)
        if len(hits) < min(limit, len(near)) and more:
            keys = await SQL.conclusion_keys.column(
                self._pool, listing=view.listing(), most=MAX_VISIBLE_KEYS
            )
            near, _ = await _conclusion_candidates(
                search, replace(where, keys=keys), size, parsed, max_distance
            )
            hits = await self._confirm_conclusions(view, near, wanted)
        hits = rank_conclusions(hits, parsed)[:wanted]
        if self._reranker:
            hits = await rerank(self._reranker, query, hits, search.lag)
        return SearchResult(newer_first(hits)[:limit], search)

    async def _named_peers(self, workspace: Workspace, query: str) -> dict[str, int]:
        words = possible_names(query)
        rows = await SQL.named_peers.rows(self._pool, workspace=workspace.key, words=words)
        return {row["word"]: row["id"] for row in rows}

    async def _visible_matches(
        self,
        view: MessageView,
        search: PreparedSearch,
        where: Where,
        limit: int,
        parsed: ParsedQuery,
        skipped: frozenset[RankingStep],
    ) -> IndexMatches:
        """Drops hidden messages, which would otherwise raise the scores of their neighbours."""
        size = max(POOL, 2 * limit)
        matches = await message_matches(search, where, size, parsed, skipped)
        if not view.needs_rows:
            return matches
        listing = view.listing()
        keys = await SQL.visible_messages.column(self._pool, listing=listing, keys=matches.keys())
        if len(keys) >= 2 * limit or not _has_more(matches, size):
            return matches.only(set(keys))
        keys = await SQL.message_keys.column(self._pool, listing=listing, most=MAX_VISIBLE_KEYS)
        return await message_matches(search, replace(where, keys=keys), size, parsed, skipped)

    async def _relevant_messages(
        self,
        view: MessageView,
        search: PreparedSearch,
        candidates: list[Candidate],
        limit: int,
        floor: float | None,
    ) -> list[Hit]:
        hits: list[Hit] = []
        for some in (candidates[:limit], candidates[limit:]):
            if some and len(hits) < limit:
                positions = [(c.address.session, c.address.position) for c in some]
                rows = {row["id"]: row for row in await view.at(self._pool, positions)}
                visible = [(rows[c.address.key], c) for c in some if c.address.key in rows]
                if floor is not None:
                    visible = await relevant(search, view.bounds.workspace.key, visible, floor)
                hits += visible
        return hits[:limit]

    async def _confirm_conclusions(
        self, view: BeliefView, candidates: list[Candidate], limit: int
    ) -> list[Hit]:
        hits: dict[int, Hit] = {}
        for some in (candidates[: limit + SPARE], candidates[limit + SPARE :]):
            if some and len(hits) < limit:
                rows = await view.for_conclusions(self._pool, [c.address.key for c in some])
                for found, row in _in_order(some, rows):
                    hits.setdefault(row["id"], (row, found))
        return list(hits.values())


def day_in(workspace: Workspace, moment: datetime | None) -> date:
    moment = moment or datetime.now(UTC)
    try:
        return moment.astimezone(ZoneInfo(workspace.configuration.time_zone)).date()
    except OverflowError:  # The first or last day that a date can hold.
        return moment.date()


def _in_order(candidates: list[Candidate], rows: list[Row]) -> Iterator[tuple[Candidate, Row]]:
    """Several observers' beliefs can share one conclusion. Each gets a candidate of its own."""
    found: defaultdict[int, list[Row]] = defaultdict(list)
    for row in rows:
        found[row["asked_id"]].append(row)
    for candidate in candidates:
        for number, row in enumerate(found.get(candidate.address.key, ())):
            yield candidate.copy() if number else candidate, row


def _has_more(matches: IndexMatches, size: int) -> bool:
    """Whether the index had more to give."""
    return max(len(matches.by_keyword), len(matches.by_meaning)) >= size


async def _conclusion_candidates(
    search: PreparedSearch, where: Where, size: int, parsed: ParsedQuery, max_distance: float | None
) -> tuple[list[Candidate], bool]:
    """Returns conclusions, best first, and whether the index had more. Distance ignores cues."""
    matches, by_cue = await conclusion_matches(search, where, size, max_distance is None)
    candidates = fuse_with_cues(matches, by_cue, parsed)
    if max_distance is not None and search.dense is not None:
        # Rounded, so that a text is at distance 0 from itself.
        candidates = [
            c
            for c in candidates
            if c.similarity is not None and round(1 - c.similarity, 4) <= max_distance
        ]
    return candidates, _has_more(matches, size)
