"""What is ranked, and the names of the steps that rank it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from peerage_context.index.store import Address
from peerage_domain.errors import InvalidArgument
from peerage_store.statements import Row


class Step(StrEnum):
    KEYWORD = "keyword"
    MEANING = "meaning"
    NEIGHBOURS = "neighbours"
    SESSION = "session"
    SPEAKER = "speaker"
    PERSONAL = "personal"
    DATE = "date"
    PREFERENCE = "preference"
    RERANKER = "reranker"


@dataclass(slots=True)
class Candidate:
    address: Address
    score: float = 0
    # What each step added to the score.
    reasons: dict[str, float] = field(default_factory=dict)
    # The cosine of its best passage, if it was found by meaning.
    similarity: float | None = None

    def add(self, reason: str, amount: float) -> None:
        if amount:
            self.score += amount
            self.reasons[reason] = self.reasons.get(reason, 0) + amount


# A candidate that the reader may see, with its row.
Hit: TypeAlias = tuple[Row, Candidate]


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Of equals, the one written later."""
    return sorted(candidates, key=lambda c: (c.score, c.address.key), reverse=True)


def best_hits_first(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: hit[1].score, reverse=True)


def steps_named(names: Iterable[str]) -> frozenset[Step]:
    try:
        return frozenset(map(Step, names))
    except ValueError:
        raise InvalidArgument(f"skip_steps may hold only {', '.join(Step)}.") from None
