"""Fuses the two legs of a search into one order."""

from dataclasses import dataclass, field

from peerage_context.index.store import Address, Match


@dataclass(slots=True)
class Candidate:
    address: Address
    # What each step added to the score.
    reasons: dict[str, float] = field(default_factory=dict)
    similarity: float | None = None

    @property
    def score(self) -> float:
        return sum(self.reasons.values())


def fuse(by_keyword: list[Match], by_meaning: list[Match]) -> list[Candidate]:
    """Best first. A long text counts by its best chunk."""
    candidates: dict[Address, Candidate] = {}
    for step, matches in (("keyword", by_keyword), ("meaning", by_meaning)):
        top = max(matches[0].score, 1e-9) if matches else 1
        for address, score in matches:
            candidate = candidates.setdefault(address, Candidate(address))
            candidate.reasons.setdefault(step, score / top)
            if step == "meaning" and candidate.similarity is None:
                candidate.similarity = score
    return sorted(candidates.values(), key=lambda c: (c.score, c.address.key), reverse=True)
