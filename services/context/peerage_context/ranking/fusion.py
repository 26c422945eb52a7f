"""Puts keyword and meaning scores on one scale, where each search's best match gets its weight."""

from dataclasses import dataclass, field

from peerage_context.index.store import Address, Match
from peerage_context.ranking.candidates import Candidate
from peerage_context.ranking.query import ParsedQuery
from peerage_context.ranking.steps import RankingStep

# The fewest matches that each of the two searches asks the index for.
POOL = 50

MEANING = 0.7
KEYWORD = 1.0
LITERAL_KEYWORD = 2.0
# A request for advice shares few words with what should shape the advice.
ADVICE_KEYWORD = 0.4


@dataclass(slots=True)
class IndexMatches:
    """What the index found, each list best first."""

    by_keyword: list[Match] = field(default_factory=list)
    by_meaning: list[Match] = field(default_factory=list)
    # Found by meaning among preferences alone, and among the days that the question names.
    preferences: list[Match] = field(default_factory=list)
    in_period: list[Match] = field(default_factory=list)
    # Turns that matched nothing themselves, but follow a question that did.
    replies: list[Address] = field(default_factory=list)

    def keys(self) -> list[int]:
        searches = self.by_keyword, self.by_meaning, self.preferences, self.in_period
        return list({match.address.key for found in searches for match in found})

    def only(self, keys: set[int]) -> "IndexMatches":
        def kept(found: list[Match]) -> list[Match]:
            return [match for match in found if match.address.key in keys]

        return IndexMatches(
            kept(self.by_keyword),
            kept(self.by_meaning),
            kept(self.preferences),
            kept(self.in_period),
        )


def fuse(matches: IndexMatches, parsed: ParsedQuery) -> dict[int, Candidate]:
    """Returns the candidates by key. A long text is scored by its best passage."""
    candidates: dict[int, Candidate] = {}
    by_meaning = matches.by_meaning
    low, high = (by_meaning[-1].score, by_meaning[0].score) if by_meaning else (0, 0)
    if len(by_meaning) < POOL:  # The last of a few says nothing of what "unrelated" scores.
        low = min(low, 0)
    for address, score in (*by_meaning, *matches.preferences, *matches.in_period):
        if address.key not in candidates:
            candidate = candidates[address.key] = Candidate(address, similarity=score)
            candidate.add(RankingStep.MEANING, MEANING * _between(score, low, high))
    by_keyword, weight = matches.by_keyword, _keyword_weight(parsed)
    low = by_keyword[-1].score if len(by_keyword) >= POOL else 0
    for address, score in by_keyword:
        candidate = candidates.get(address.key) or Candidate(address)
        candidate.add(RankingStep.KEYWORD, weight * _between(score, low, by_keyword[0].score))
        candidates[address.key] = candidate
    for address in matches.replies:
        candidates.setdefault(address.key, Candidate(address))
    return candidates


def _keyword_weight(parsed: ParsedQuery) -> float:
    if parsed.literal:
        return LITERAL_KEYWORD
    return ADVICE_KEYWORD if parsed.wants_advice else KEYWORD


def _between(score: float, low: float, high: float) -> float:
    return max(0, (score - low) / (high - low)) if high > low else float(score >= high)
