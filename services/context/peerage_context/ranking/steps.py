"""The names of the steps that rank messages."""

from collections.abc import Iterable
from enum import StrEnum

from peerage_domain.errors import InvalidArgument


class RankingStep(StrEnum):
    KEYWORD = "keyword"
    MEANING = "meaning"
    NEIGHBOURS = "neighbours"
    SESSION = "session"
    SPEAKER = "speaker"
    PERSONAL = "personal"
    DATE = "date"
    PREFERENCE = "preference"
    RERANKER = "reranker"


def steps_named(names: Iterable[str]) -> frozenset[RankingStep]:
    try:
        return frozenset(map(RankingStep, names))
    except ValueError:
        raise InvalidArgument(f"skip_steps may hold only {', '.join(RankingStep)}.") from None
