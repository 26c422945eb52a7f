"""The one function that builds the memory block for every view."""

from typing import NamedTuple

from peerage.v1.cards_pb2 import Card
from peerage.v1.context_pb2 import IndexLag
from peerage_context.briefing.candidates import Material, Turn, gather
from peerage_context.briefing.lines import Page
from peerage_context.briefing.projects import is_of_another
from peerage_context.briefing.selection import fill
from peerage_context.search.recall import Recall
from peerage_runtime.offload import offload
from peerage_store.reads.beliefs import BeliefView
from peerage_store.statements import Pool


class Briefed(NamedTuple):
    project: str
    # The public ids of the beliefs that were kept out for being limited to another project.
    barred: set[str]
    lag: IndexLag
    material: Material


class Briefer:
    def __init__(self, pool: Pool, recall: Recall) -> None:
        self._pool = pool
        self._recall = recall

    def expect(self, turn: Turn) -> None:
        if turn.text:
            self._recall.expect(turn.text)

    async def brief(self, page: Page, view: BeliefView, card: Card, turn: Turn) -> Briefed:
        """Fills the page with what the view holds and the card says."""
        material = await gather(self._pool, self._recall, view, turn, page.places)
        rows = list(material.rows.values())
        await offload(sum(len(row["content"]) for row in rows), fill, page, material, card, turn)
        on_card = [line.conclusion_id for line in card.lines if line.conclusion_id]
        if material.project and on_card:
            rows += await view.by_public_ids(self._pool, on_card)
        barred = {row["public_id"] for row in rows if is_of_another(row, material.project)}
        return Briefed(material.project, barred, material.lag, material)
