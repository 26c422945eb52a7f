"""Chooses the older notes that are worth comparing with a batch of new ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from peerage_deriver.memory.beliefs import Belief
from peerage_deriver.memory.similarity import Neighbourhood
from peerage_deriver.reconciliation.rules import comparable
from peerage_domain.text.words import content_words, without_subject

MIN_SIMILARITY = 0.35
# An embedder puts "lives in Lima" far from "lives in Rome", so a shared word counts too.
SHARED_WORD = 0.15
SAME_ATTRIBUTE = 0.5
NAMED_BY_THE_MODEL = 2
# A new note's best rival is always shown if it scores this much.
ALWAYS_SHOWN = 0.75
LEAST_OLDER = 16
NEW_PER_OLDER = 2


@dataclass(frozen=True, slots=True)
class NewBelief:
    """`compared` are the conclusions shown during its extraction, and `rivals` those it named."""

    neighbourhood: Neighbourhood
    compared: frozenset[int]
    rivals: frozenset[int]

    @property
    def belief(self) -> Belief:
        return self.neighbourhood.belief


@dataclass(frozen=True, slots=True)
class Candidates:
    # One for each conclusion, however many observers hold it.
    beliefs: list[Belief]
    new: set[int]


def candidates_for(name: str, additions: list[NewBelief], topical: list[Belief]) -> Candidates:
    """`topical` are the older beliefs that share an attribute with one, then the peer's profile."""
    new = {added.belief.conclusion: added.belief for added in additions}
    scored = [list(_scored_rivals(name, added, topical, additions)) for added in additions]
    if not any(scored) and not _written_apart(additions):
        return Candidates([], set())
    # Each new note's best rival comes before any note's second best.
    ranked = sorted(
        (place, -score, rival.conclusion, rival.key, rival)
        for rivals in scored
        for place, (score, rival) in enumerate(sorted(rivals, key=lambda pair: -pair[0]))
    )
    unseen = [b for b in topical if any(b.conclusion not in a.compared for a in additions)]
    older: dict[int, Belief] = {}
    for belief in (*(rival for *_, rival in ranked), *unseen):
        if belief.conclusion not in new:
            older.setdefault(belief.conclusion, belief)
    first_choices = {
        key for place, score, key, *_ in ranked if not place and -score >= ALWAYS_SHOWN
    }
    room = max(LEAST_OLDER, len(new) // NEW_PER_OLDER, len(first_choices))
    return Candidates([*new.values(), *list(older.values())[:room]], set(new))


def _scored_rivals(
    name: str, added: NewBelief, topical: list[Belief], additions: list[NewBelief]
) -> Iterator[tuple[float, Belief]]:
    belief, neighbours = added.belief, added.neighbourhood.neighbours
    seen = added.compared.union(
        a.belief.conclusion for a in additions if belief.conclusion in a.compared
    )
    words = content_words(without_subject(belief.content, name))
    for other in dict.fromkeys([*neighbours, *topical]):
        if other.observer != belief.observer or not (other.is_short and comparable(belief, other)):
            continue
        if other.conclusion in added.rivals:
            yield NAMED_BY_THE_MODEL, other
        elif other.conclusion not in seen and not _is_past(other, belief):
            score = neighbours.get(other, 0)
            score += SHARED_WORD * bool(words & content_words(other.content))
            score += SAME_ATTRIBUTE * bool(belief.attribute and belief.attribute == other.attribute)
            if score >= MIN_SIMILARITY:
                yield score, other


def _is_past(other: Belief, belief: Belief) -> bool:
    """Whether `other` had been replaced before `belief` was said, so its successor is compared."""
    return bool(other.replaced_at and other.replaced_at <= belief.first_said and belief.attribute)


def _written_apart(additions: list[NewBelief]) -> bool:
    """Whether two of a model's notes come from calls that could not see each other's."""
    noted = [added for added in additions if added.compared]
    return any(
        one.belief.conclusion not in other.compared and other.belief.conclusion not in one.compared
        for one, other in combinations(noted, 2)
    )
