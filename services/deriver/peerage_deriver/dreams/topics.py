"""Chooses what a dream reads: the most surprising new beliefs, and older related ones."""

from collections import defaultdict
from dataclasses import dataclass

from peerage_deriver.memory.beliefs import Belief, ObservedPeer
from peerage_deriver.memory.similarity import SimilaritySearch
from peerage_domain.lists import interleaved
from peerage_domain.memory import Importance
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "dreams")

# One dream looks over a page of new conclusions, and reads the most surprising of them. When a
# backlog has left many, one larger dream takes the place of several.
PAGE = 300
# A dream that was asked for goes through them page by page.
PAGE_ON_REQUEST = 100
NEW_STATEMENTS = 16
NEW_STATEMENTS_UNHURRIED = 32
CONCLUSIONS_PER_NEW_STATEMENT = 6
OLDER_STATEMENTS = 12


@dataclass(frozen=True, slots=True)
class Topics:
    """`beliefs` are in order of priority. `disputed` are the pairs flagged as conflicts."""

    beliefs: list[Belief]
    disputed: set[frozenset[int]]


class TopicFinder:
    def __init__(self, pool: Pool, similarity: SimilaritySearch) -> None:
        self._pool = pool
        self._similarity = similarity

    async def find(
        self,
        observed: ObservedPeer,
        observer: int,
        page: list[Row],
        *,
        session: int | None,
        unhurried: bool,
    ) -> Topics:
        new = await held_by(self._pool, observed, observer, [r["conclusion_id"] for r in page])
        familiarity = await self._familiarity(observed, new)
        new.sort(key=lambda belief: (session not in belief.sessions, familiarity[belief.key]))
        least = NEW_STATEMENTS_UNHURRIED if unhurried else NEW_STATEMENTS
        new = new[: max(least, len(page) // CONCLUSIONS_PER_NEW_STATEMENT)]
        await observed.record_inputs(self._pool, new)
        view = observed.view(observer)
        inferences = await SQL.recent_inferences.rows(
            self._pool, listing=view.listing(), limit=OLDER_STATEMENTS // 2
        )
        # The card's lines let a dream link things that do not look alike.
        profile = await view.most_important(self._pool, Importance.PROFILE, OLDER_STATEMENTS)
        nearby = await self._similarity.neighbourhoods(self._pool, observed, new)
        related = [other.conclusion for around in nearby if (other := around.nearest_earlier())]
        attributes = {belief.attribute for belief in new}
        topical = await observed.with_attributes(self._pool, attributes, OLDER_STATEMENTS)
        mixed = interleaved(topical, related, [row["conclusion_id"] for row in profile])
        wanted = [row["conclusion_id"] for row in inferences] + mixed
        older = await held_by(self._pool, observed, observer, wanted)
        older = [belief for belief in older if belief not in new]
        room = OLDER_STATEMENTS * (2 if unhurried and topical else 1)
        await observed.record_inputs(self._pool, older[:room])
        return Topics([*new, *older[:room]], _disputed(inferences))

    async def _familiarity(self, observed: ObservedPeer, new: list[Belief]) -> dict[int, float]:
        """Reconciliation has stored it for most beliefs, so only the rest are searched for."""
        rows = await SQL.familiarity.rows(self._pool, beliefs=[belief.key for belief in new])
        noted = {row["belief_id"]: row["similarity"] for row in rows}
        rest = await self._similarity.neighbourhoods(
            self._pool, observed, [belief for belief in new if belief.key not in noted]
        )
        return noted | {around.belief.key: around.familiarity() for around in rest}


async def held_by(
    pool: Pool, observed: ObservedPeer, observer: int, conclusions: list[int]
) -> list[Belief]:
    """The observer's current beliefs for these conclusions, in order, without the long ones."""
    heads = await observed.heads(pool, conclusions, history=False)
    found = dict.fromkeys(heads[key].get(observer) for key in conclusions)
    return [belief for belief in found if belief and belief.is_short]


def _disputed(inferences: list[Row]) -> set[frozenset[int]]:
    sides: defaultdict[int, set[int]] = defaultdict(set)
    for row in inferences:
        if row["contradiction"]:
            sides[row["contradiction"]].add(row["conclusion_id"])
    return {frozenset(pair) for pair in sides.values()}
