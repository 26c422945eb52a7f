"""A candidate for a search's results, with its score and the steps that contributed to it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from peerage_context.index.store import Address
from peerage_store.statements import Row


@dataclass(slots=True)
class Candidate:
    address: Address
    score: float = 0
    # What each step added to the score.
    reasons: dict[str, float] = field(default_factory=dict)
    # The cosine of its best passage, if it was found by meaning.
    similarity: float | None = None
    # For a conclusion that was found by a cue, the cosine of the best one.
    cue_similarity: float | None = None
    # Its BM25 score.
    keyword_score: float = 0
    # The key of the question that it is a short reply to, if that question matched.
    answers: int = 0
    # Set last, for the hits that are returned: where its best passage lies, and how relevant it is.
    passage: tuple[int, int] = (0, 0)
    relevance: float = 0

    def copy(self) -> "Candidate":
        matched = self.similarity, self.cue_similarity, self.keyword_score
        return Candidate(self.address, self.score, dict(self.reasons), *matched)

    def add(self, reason: str, amount: float) -> None:
        if amount:
            self.score += amount
            self.reasons[reason] = self.reasons.get(reason, 0) + amount


# A candidate that the reader may see, with its row.
Hit: TypeAlias = tuple[Row, Candidate]


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """In a tie, the one that was written later comes first."""
    return sorted(candidates, key=lambda c: (c.score, c.address.key), reverse=True)


def best_hits_first(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: hit[1].score, reverse=True)
