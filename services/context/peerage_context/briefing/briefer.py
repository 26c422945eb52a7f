"""Builds a briefing. Brief, GetContext and GetRepresentation all use it."""

from typing import NamedTuple

from peerage.v1.cards_pb2 import Card
from peerage_context.briefing.candidates import BriefingCandidates, BriefingTurn, read_candidates
from peerage_context.briefing.lines import BriefingBuilder
from peerage_context.briefing.projects import is_of_another
from peerage_context.briefing.selection import fill
from peerage_context.search.searcher import Searcher
from peerage_runtime.offload import offload
from peerage_store.reads.beliefs import BeliefView
from peerage_store.statements import Pool


class BriefingResult(NamedTuple):
    candidates: BriefingCandidates
    # The public ids of the beliefs that were left out because they belong to another project.
    excluded: set[str]


class Briefer:
    def __init__(self, pool: Pool, searcher: Searcher) -> None:
        self._pool = pool
        self._searcher = searcher

    def prefetch(self, turn: BriefingTurn) -> None:
        if turn.text:
            self._searcher.prefetch(turn.text)

    async def brief(
        self, builder: BriefingBuilder, view: BeliefView, card: Card, turn: BriefingTurn
    ) -> BriefingResult:
        """Fills the builder with the view's beliefs and the card's lines."""
        candidates = await read_candidates(self._pool, self._searcher, view, turn, builder.capacity)
        rows = list(candidates.rows.values())
        chars = sum(len(row["content"]) for row in rows)
        await offload(chars, fill, builder, candidates, card, turn)
        on_card = [line.conclusion_id for line in card.lines if line.conclusion_id]
        if candidates.project and on_card:
            rows += await view.by_public_ids(self._pool, on_card)
        excluded = {row["public_id"] for row in rows if is_of_another(row, candidates.project)}
        return BriefingResult(candidates, excluded)
