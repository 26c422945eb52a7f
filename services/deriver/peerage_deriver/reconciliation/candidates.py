"""Chooses the pairs of statements that are worth a model's verdict."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, TypeAlias

from peerage_deriver.extraction.grounding import MAX_STATEMENT_CHARS, claimed_words
from peerage_deriver.memory.similarity import Neighbourhood
from peerage_deriver.reconciliation.rules import Belief, comparable

# The earlier statement, then the later one.
Pair: TypeAlias = tuple[Belief, Belief]

MIN_SIMILARITY = 0.25
# An embedder puts "lives in Lima" far from "lives in Rome", so a shared word lowers the bar.
MIN_SIMILARITY_WITH_A_WORD = 0.15
# Two things said in one message are seldom rivals, but may be one thing worded twice.
MIN_SIMILARITY_IN_ONE_MESSAGE = 0.75
MAX_NOMINEES = 3
# Others are nominated beside the closest only if they are about as close.
RUNNER_UP_MARGIN = 0.05
CLOSE = 0.65
# A statement that is equally like many that all hold is one more of their kind, not a rival to
# any. So a rival's distance is measured against that of the crowd: the fifth current neighbour.
CROWD = 5
STANDS_OUT = 0.5
# Nearly everything that a peer says is a little like something else. Those pairs are long shots,
# and a batch pays only for its best few.
MIN_LONG_SHOTS = 4
CONCLUSIONS_PER_LONG_SHOT = 5


class _Nominee(NamedTuple):
    pair: Pair
    # As a share of the crowd's.
    distance: float
    likely: bool


def is_brief(belief: Belief) -> bool:
    """A longer text is a document rather than a statement: no one verdict fits all of it."""
    return len(belief.content) <= MAX_STATEMENT_CHARS


class Nominator:
    """Serves one batch. The conclusions in `later` will have their own turn."""

    def __init__(self, name: str, later: set[int]) -> None:
        self._later = later
        self._words = cache(lambda text: claimed_words(text, name))

    def pairs(self, batch: list[Neighbourhood]) -> list[Pair]:
        """Each pair once, however many observers hold it."""
        nominees = [nominee for around in batch for nominee in self._nominees(around)]
        statements = len({around.belief.content for around in batch})
        long_shots = max(MIN_LONG_SHOTS, statements // CONCLUSIONS_PER_LONG_SHOT)
        pairs: dict[frozenset[int], Pair] = {}
        for pair, _, likely in sorted(nominees, key=lambda n: (not n.likely, n.distance)):
            key = frozenset(belief.conclusion for belief in pair)
            if key not in pairs and (likely or long_shots):
                pairs[key] = pair
                long_shots -= not likely
        return list(pairs.values())

    def _nominees(self, around: Neighbourhood) -> Iterable[_Nominee]:
        belief, crowd = around.belief, _crowd_similarity(around)
        for rival, similarity in self._rivals(around):
            distance = (1 - similarity) / (1 - crowd) if crowd < 1 else 1
            likely = similarity >= CLOSE and (distance <= STANDS_OUT or self._twins(belief, rival))
            pair = (belief, rival) if belief.order < rival.order else (rival, belief)
            yield _Nominee(pair, distance, likely)

    def _rivals(self, around: Neighbourhood) -> list[tuple[Belief, float]]:
        """History is nominated apart, so that it never crowds out what is current."""
        belief = around.belief
        current: dict[Belief, float] = {}
        history: dict[Belief, float] = {}
        for rival, similarity in around.neighbours.items():
            ready = rival.conclusion not in self._later and is_brief(rival)
            if ready and comparable(belief, rival) and similarity >= self._bar(belief, rival):
                (history if rival.replaced_by else current)[rival] = similarity
        return [*_closest(current, MAX_NOMINEES), *_closest(history, 1)]

    def _bar(self, belief: Belief, rival: Belief) -> float:
        if belief.telling and rival.telling == belief.telling:
            return MIN_SIMILARITY_IN_ONE_MESSAGE
        shared = self._words(belief.content) & self._words(rival.content)
        return MIN_SIMILARITY_WITH_A_WORD if shared else MIN_SIMILARITY

    def _twins(self, one: Belief, other: Belief) -> bool:
        """A value that keeps changing is a crowd of its own, and any of them may end another."""
        ours, theirs = (
            {word for word in self._words(belief.content) if not word[0].isdecimal()}
            for belief in (one, other)
        )
        return min(len(ours - theirs), len(theirs - ours)) <= 1


def _crowd_similarity(around: Neighbourhood) -> float:
    current = [s for other, s in around.neighbours.items() if not other.replaced_by]
    return current[CROWD - 1] if len(current) >= CROWD else 0


def _closest(rivals: dict[Belief, float], most: int) -> list[tuple[Belief, float]]:
    least = max(rivals.values(), default=0) - RUNNER_UP_MARGIN
    return [(rival, s) for rival, s in rivals.items() if s >= least][:most]
