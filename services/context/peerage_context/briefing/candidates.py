"""Gathers what a briefing may say. Every read goes through one view, which binds it."""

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
from peerage_context.search.recall import Recall
from peerage_store.reads.beliefs import BeliefView
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "candidates")

MOST_HITS = 200
# The newest beliefs fill what room is left, so few are needed when the hits could fill it.
FEW_NEWEST = 5


@dataclass(frozen=True, slots=True)
class Turn:
    """What a briefing is for."""

    text: str
    day: date
    project: str = ""
    # The text is what the peer said, and not a caller's query, so quoting it back tells nothing.
    spoken: bool = False
    max_distance: float | None = None
    most_hits: int | None = None
    favours_repeated: bool = False


@dataclass(slots=True)
class Material:
    # What the stable part is chosen from. It does not depend on the turn.
    stable: list[Row] = field(default_factory=list)
    # By belief id: all that may be said, and how much each hit bears on the turn.
    rows: dict[int, Row] = field(default_factory=dict)
    relevance: dict[int, float] = field(default_factory=dict)
    # The search's hits, in its own order.
    hits: list[Row] = field(default_factory=list)
    project: str = ""
    lag: IndexLag = field(default_factory=IndexLag)


async def gather(pool: Pool, recall: Recall, view: BeliefView, turn: Turn, places: int) -> Material:
    material = Material()
    # Hits fill the page unless the caller has bounded them, or the index could not give them all.
    unbounded = places <= MOST_HITS and turn.most_hits is None and turn.max_distance is None
    newest = FEW_NEWEST + (0 if turn.text and unbounded else places)
    reading = _general(pool, view, turn, places, newest)
    if turn.text:  # Postgres reads while the turn is being embedded.
        general, _ = await asyncio.gather(reading, _search(material, recall, view, turn, places))
    else:
        general = await reading
    if material.lag.embedder_failed or material.lag.dense_items:
        general = await _general(pool, view, turn, places, places)
    material.stable = [row for row in general if row["stable"]]
    material.rows = {row["id"]: row for row in (*general, *material.hits)}
    material.project = turn.project or project_in(turn.text, material.hits, material.relevance)
    if material.project:
        rows = await SQL.of_project.rows(
            pool,
            lookup=view.lookup(),
            columns=view.columns(),
            project=material.project,
            most=places,
        )
        material.rows.update((row["id"], row) for row in rows)
    return material


async def _general(pool: Pool, view: BeliefView, turn: Turn, places: int, newest: int) -> list[Row]:
    ahead, behind = timedelta(DAYS_AHEAD), timedelta(DAYS_BEHIND)
    return await SQL.notes.rows(
        pool,
        listing=view.listing(),
        lookup=view.lookup(),
        columns=view.columns(),
        stable=places // 2 + 1,
        profile=places,
        today=turn.day,
        newest=newest,
        repeated=places // 3 if turn.favours_repeated else 0,
        guidance=GUIDANCE_KINDS,
        identity=IDENTITY,
        first_day=max(turn.day, date.min + behind) - behind,
        last_day=min(turn.day, date.max - ahead) + ahead,
    )


async def _search(
    material: Material, recall: Recall, view: BeliefView, turn: Turn, places: int
) -> None:
    limit = turn.most_hits or min(places, MOST_HITS)
    recalled = await recall.conclusions(view, turn.text, limit, turn.max_distance)
    hits = [
        (row, candidate)
        for row, candidate in recalled.hits
        if not (turn.spoken and row["verbatim"] and row["content"] in turn.text)
    ]
    material.hits = [row for row, _ in hits]
    material.relevance = relevance_of(hits)
    material.lag = recalled.lag
