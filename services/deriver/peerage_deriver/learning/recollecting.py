"""Chooses what a dream reads: the most surprising of what is new, and what it bears on."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

from peerage_deriver.learning.holdings import Observed
from peerage_deriver.learning.likeness import Likeness
from peerage_domain.grounding import MAX_STATEMENT_CHARS
from peerage_domain.memory import Standing
from peerage_domain.reconciling import Belief
from peerage_store.statements import Pool, Row, Statements

SQL = Statements("peerage_deriver", "dreams")

# One dream looks over this many new conclusions, and reads the most surprising of them.
PAGE = 100
NEW_STATEMENTS = 16
NEW_STATEMENTS_UNHURRIED = 32
OLDER_STATEMENTS = 12


@dataclass(frozen=True, slots=True)
class Recollection:
    """`beliefs` are most worth reading first. `disputed` are the pairs flagged as conflicts."""

    beliefs: list[Belief]
    disputed: set[frozenset[int]]


class Recollector:
    def __init__(self, pool: Pool, likeness: Likeness) -> None:
        self._pool = pool
        self._likeness = likeness

    async def recollect(
        self,
        observed: Observed,
        observer: int,
        page: list[Row],
        *,
        session: int | None,
        unhurried: bool,
    ) -> Recollection:
        new = await held_by(self._pool, observed, observer, [r["conclusion_id"] for r in page])
        nearest = await self._nearest_earlier(observed, observer, new)
        new.sort(key=lambda b: (session not in b.sessions, nearest.get(b, (b, -1))[1]))
        new = new[: NEW_STATEMENTS_UNHURRIED if unhurried else NEW_STATEMENTS]
        view = observed.view(observer)
        questions = await SQL.open_questions.rows(
            self._pool, listing=view.listing(), limit=OLDER_STATEMENTS // 2
        )
        # The card's lines let a dream link things that do not look alike.
        profile = await view.with_standing(self._pool, Standing.PROFILE, OLDER_STATEMENTS)
        related = [nearest[belief][0].conclusion for belief in new if belief in nearest]
        mixed = zip_longest(related, [row["conclusion_id"] for row in profile])
        wanted = [row["conclusion_id"] for row in questions] + [c for p in mixed for c in p if c]
        older = await held_by(self._pool, observed, observer, wanted)
        older = [belief for belief in older if belief not in new][:OLDER_STATEMENTS]
        return Recollection([*new, *older], _disputed(questions))

    async def _nearest_earlier(
        self, observed: Observed, observer: int, new: list[Belief]
    ) -> dict[Belief, tuple[Belief, float]]:
        """A belief is as surprising as it is far from all that its observer held before it."""
        alike = await self._likeness.neighbours(observed, [belief.content for belief in new])
        heads = await observed.heads(self._pool, (key for found in alike for key in found))
        nearest: dict[Belief, tuple[Belief, float]] = {}
        for belief, found in zip(new, alike, strict=True):
            for key, similarity in found.items():
                if (other := heads[key].get(observer)) and other.key < belief.key:
                    nearest.setdefault(belief, (other, similarity))
        return nearest


async def held_by(
    pool: Pool, observed: Observed, observer: int, conclusions: list[int]
) -> list[Belief]:
    """The current beliefs behind these, in order, each once, if they are short enough to show."""
    heads = await observed.heads(pool, conclusions, history=False)
    found = dict.fromkeys(heads[key].get(observer) for key in conclusions)
    return [belief for belief in found if belief and len(belief.content) <= MAX_STATEMENT_CHARS]


def _disputed(questions: list[Row]) -> set[frozenset[int]]:
    sides: defaultdict[int, set[int]] = defaultdict(set)
    for row in questions:
        if row["contradiction"]:
            sides[row["contradiction"]].add(row["conclusion_id"])
    return {frozenset(pair) for pair in sides.values()}
