"""Recalls messages and conclusions: the index nominates, and Postgres confirms and fills in."""

from dataclasses import dataclass, replace

from peerage.v1.context_pb2 import IndexLag
from peerage_context.index.index import Index, Search
from peerage_context.index.store import Where
from peerage_context.ranking import Candidate, fuse
from peerage_store.beliefs import BeliefView
from peerage_store.messages import MessageView
from peerage_store.statements import Pool, Row, Statements

SQL = Statements("peerage_context", "recall")

POOL = 50
# When the view turns most candidates down, the search is run again over this many visible rows.
MAX_VISIBLE_KEYS = 100_000


@dataclass(frozen=True, slots=True)
class Recalled:
    hits: list[tuple[Row, Candidate]]
    lag: IndexLag


class Recall:
    def __init__(self, pool: Pool, index: Index) -> None:
        self._pool = pool
        self._index = index

    async def messages(self, view: MessageView, query: str, limit: int) -> Recalled:
        workspace = view.reach.workspace
        sessions = view.reach.sessions if view.session is None else [view.session]
        where = Where(workspace.key, None if view.author is None else [view.author], sessions)
        search = await self._index.prepare(
            self._index.messages, workspace, query, subjects=sessions
        )
        candidates, crowded = await _candidates(search, where, limit)
        hits = await self._confirm_messages(view, candidates, limit)
        if len(hits) < limit and crowded:
            keys = await SQL.message_keys.column(
                self._pool, listing=view.listing(), most=MAX_VISIBLE_KEYS
            )
            candidates, _ = await _candidates(search, replace(where, keys=keys), 4 * limit)
            hits = await self._confirm_messages(view, candidates, limit)
        return Recalled(hits, search.lag)

    async def conclusions(
        self, view: BeliefView, query: str, limit: int, max_distance: float | None = None
    ) -> Recalled:
        workspace = view.reach.workspace
        where = Where(workspace.key, None if view.observed is None else [view.observed])
        search = await self._index.prepare(
            self._index.conclusions, workspace, query, subjects=where.peers
        )
        candidates, crowded = await _candidates(search, where, limit)
        near = _within(candidates, max_distance, search)
        hits = await self._confirm_conclusions(view, near, limit)
        if len(hits) < min(limit, len(near)) and crowded:
            keys = await SQL.conclusion_keys.column(
                self._pool, listing=view.listing(), most=MAX_VISIBLE_KEYS
            )
            candidates, _ = await _candidates(search, replace(where, keys=keys), 4 * limit)
            hits = await self._confirm_conclusions(
                view, _within(candidates, max_distance, search), limit
            )
        return Recalled(hits, search.lag)

    async def _confirm_messages(
        self, view: MessageView, candidates: list[Candidate], limit: int
    ) -> list[tuple[Row, Candidate]]:
        hits: list[tuple[Row, Candidate]] = []
        for some in (candidates[:limit], candidates[limit:]):
            if some and len(hits) < limit:
                places = [(c.address.session, c.address.position) for c in some]
                rows = {row["id"]: row for row in await view.at(self._pool, places)}
                hits += [(rows[c.address.key], c) for c in some if c.address.key in rows]
        return hits[:limit]

    async def _confirm_conclusions(
        self, view: BeliefView, candidates: list[Candidate], limit: int
    ) -> list[tuple[Row, Candidate]]:
        hits: dict[int, tuple[Row, Candidate]] = {}
        for some in (candidates[: 2 * limit], candidates[2 * limit :]):
            if some and len(hits) < limit:
                by_key = {candidate.address.key: candidate for candidate in some}
                rows = await view.standing_for(self._pool, list(by_key))
                for row in sorted(rows, key=lambda row: -by_key[row["asked_id"]].score):
                    hits.setdefault(row["id"], (row, by_key[row["asked_id"]]))
        return list(hits.values())[:limit]


async def _candidates(search: Search, where: Where, limit: int) -> tuple[list[Candidate], bool]:
    """Also whether the index had more to give."""
    size = max(POOL, 2 * limit)
    by_keyword, by_meaning = await search.matches(where, size)
    return fuse(by_keyword, by_meaning), size in (len(by_keyword), len(by_meaning))


def _within(
    candidates: list[Candidate], max_distance: float | None, search: Search
) -> list[Candidate]:
    if max_distance is None or search.dense is None:
        return candidates
    # Rounded, so that a text is at distance 0 from itself.
    return [
        c
        for c in candidates
        if c.similarity is not None and round(1 - c.similarity, 4) <= max_distance
    ]
