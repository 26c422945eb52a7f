"""Reads the beliefs that a briefing chooses from. One view limits every read."""

import asyncio
from dataclasses import dataclass, field
from datetime import date, timedelta

from peerage.v1.context_pb2 import IndexLag
from peerage_context.briefing.projects import project_in
from peerage_context.briefing.scores import (
    DAYS_AHEAD,
    DAYS_BEHIND,
    GUIDANCE_KINDS,
    IDENTITY,
    relevance_of,
)
from peerage_context.search.searcher import Searcher
from peerage_store.reads.beliefs import BeliefView
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "candidates")

MOST_HITS = 200
# The newest beliefs fill what room is left, so few are needed when the hits could fill it.
FEW_NEWEST = 5


@dataclass(frozen=True, slots=True)
class BriefingTurn:
    """The turn that a briefing is built for, and the caller's limits on its search."""

    text: str
    day: date
    project: str = ""
    # True if the text is the peer's own message, so that an excerpt of it would add nothing.
    spoken: bool = False
    max_distance: float | None = None
    most_hits: int | None = None
    favours_repeated: bool = False


@dataclass(slots=True)
class BriefingCandidates:
    # What the stable part is chosen from. It does not depend on the turn.
    stable: list[Row] = field(default_factory=list)
    # By belief id: every candidate, and each search hit's relevance to the turn.
    rows: dict[int, Row] = field(default_factory=dict)
    relevance: dict[int, float] = field(default_factory=dict)
    # The search's hits, in its own order.
    hits: list[Row] = field(default_factory=list)
    project: str = ""
    lag: IndexLag = field(default_factory=IndexLag)


async def read_candidates(
    pool: Pool, searcher: Searcher, view: BeliefView, turn: BriefingTurn, capacity: int
) -> BriefingCandidates:
    candidates = BriefingCandidates()
    # Hits fill the briefing, unless the caller has limited them or the index is behind.
    unbounded = capacity <= MOST_HITS and turn.most_hits is None and turn.max_distance is None
    newest = FEW_NEWEST + (0 if turn.text and unbounded else capacity)
    reading = _read_without_search(pool, view, turn, capacity, newest)
    if turn.text:  # Postgres reads while the turn is being embedded.
        unsearched, _ = await asyncio.gather(
            reading, _search(candidates, searcher, view, turn, capacity)
        )
    else:
        unsearched = await reading
    if candidates.lag.embedder_failed or candidates.lag.dense_items:
        unsearched = await _read_without_search(pool, view, turn, capacity, capacity)
    candidates.stable = [row for row in unsearched if row["stable"]]
    candidates.rows = {row["id"]: row for row in (*unsearched, *candidates.hits)}
    candidates.project = turn.project or project_in(
        turn.text, candidates.hits, candidates.relevance
    )
    if candidates.project:
        rows = await SQL.of_project.rows(
            pool,
            lookup=view.lookup(),
            columns=view.columns(),
            project=candidates.project,
            most=capacity,
        )
        candidates.rows.update((row["id"], row) for row in rows)
    return candidates


async def _read_without_search(
    pool: Pool, view: BeliefView, turn: BriefingTurn, capacity: int, newest: int
) -> list[Row]:
    ahead, behind = timedelta(DAYS_AHEAD), timedelta(DAYS_BEHIND)
    return await SQL.without_search.rows(
        pool,
        listing=view.listing(),
        lookup=view.lookup(),
        columns=view.columns(),
        stable=capacity // 2 + 1,
        profile=capacity,
        today=turn.day,
        newest=newest,
        repeated=capacity // 3 if turn.favours_repeated else 0,
        guidance=GUIDANCE_KINDS,
        identity=IDENTITY,
        first_day=max(turn.day, date.min + behind) - behind,
        last_day=min(turn.day, date.max - ahead) + ahead,
    )


async def _search(
    candidates: BriefingCandidates,
    searcher: Searcher,
    view: BeliefView,
    turn: BriefingTurn,
    capacity: int,
) -> None:
    limit = turn.most_hits or min(capacity, MOST_HITS)
    result = await searcher.conclusions(view, turn.text, limit, turn.max_distance)
    hits = [
        (row, candidate)
        for row, candidate in result.hits
        if not (turn.spoken and row["verbatim"] and row["content"] in turn.text)
    ]
    candidates.hits = [row for row, _ in hits]
    candidates.relevance = relevance_of(hits)
    candidates.lag = result.lag
