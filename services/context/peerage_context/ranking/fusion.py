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
    candidates = _by_meaning(matches)
    if by_keyword := matches.by_keyword:
        step, weight = RankingStep.KEYWORD, _keyword_weight(parsed)
        low, high = by_keyword[-1].score if len(by_keyword) >= POOL else 0, by_keyword[0].score
        for address, score in by_keyword:
            if (candidate := candidates.get(address.key)) is None:
                candidate = candidates[address.key] = Candidate(address)
            candidate.keyword_score = score
            candidate.add(step, weight * _between(score, low, high))
    for address in matches.replies:
        candidates.setdefault(address.key, Candidate(address))
    return candidates


def _by_meaning(matches: IndexMatches) -> dict[int, Candidate]:
    candidates: dict[int, Candidate] = {}
    step, found = RankingStep.MEANING, matches.by_meaning
    low, high = (found[-1].score, found[0].score) if found else (0, 0)
    if len(found) < POOL:  # The last of a few says nothing of what "unrelated" scores.
        low = min(low, 0)
    for address, cosine in (*found, *matches.preferences, *matches.in_period):
        if address.key not in candidates:
            score = MEANING * _between(cosine, low, high)
            reasons: dict[str, float] = {step: score} if score else {}
            candidates[address.key] = Candidate(address, score, reasons, cosine)
    return candidates


def _keyword_weight(parsed: ParsedQuery) -> float:
    if parsed.literal:
        return LITERAL_KEYWORD
    return ADVICE_KEYWORD if parsed.wants_advice else KEYWORD


def _between(score: float, low: float, high: float) -> float:
    if high <= low:
        return float(score >= high)
    return (score - low) / (high - low) if score > low else 0
