"""Scores a belief for one turn: its relevance to the turn, plus bonuses such as for importance."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from peerage.v1 import context_pb2 as pb
from peerage_context.briefing.projects import belongs_to
from peerage_context.ranking.candidates import Hit
from peerage_domain.memory import Importance, Kind
from peerage_store.statements import Row

GUIDANCE_KINDS = [Kind.DIRECTIVE.value, Kind.LESSON.value]
# The attributes that say who a peer is, in the order in which a briefing lists them.
IDENTITY = ["name", "home city", "occupation", "employer", "education"]
DAYS_AHEAD = 30
DAYS_BEHIND = 7

# The parts of relevance. Each is 1 for the best match of its kind.
WORDING = 0.4
CUE = 0.6
KEYWORD = 0.2
# At this relevance or above, a line's reason is the turn. An excerpt's wording counts twice.
RELEVANT = 0.5
RELEVANT_EXCERPT = 0.7

# The bonuses, which do not depend on the turn's words.
PROJECT_RULE = 1.0
PROJECT = 0.4
PROFILE = 0.3
# A note with an attribute says something lasting about the peer, even if it is ordinary.
ATTRIBUTE = 0.15
NEAR_IN_TIME = 0.35
REPEATED = 0.3
# With no project known, most turns are not about the one that a note is limited to.
UNKNOWN_PROJECT = -0.3
# No model has judged an excerpt. Its confidence says how likely it is to tell a lasting fact, and
# the longer the peer has talked since, the likelier it is to be out of date, unless it is vital.
CONFIDENCE = 1.0
USUAL_CONFIDENCE = 0.6
AGE = 1.0
AGE_DAYS = 220
# In the stable part, an excerpt loses this much confidence for each character over the usual
# length. One that rambles would otherwise take the room of several.
EXTRA_CHAR = 0.002
USUAL_CHARS = 40


def stable_order(row: Row) -> tuple[object, ...]:
    """The greatest gets its place in the stable part first."""
    extra = max(0, len(row["content"]) - USUAL_CHARS) if row["verbatim"] else 0
    return row["pinned"], row["confidence"] - EXTRA_CHAR * extra, row["last_said_at"], row["id"]


def relevance_of(hits: Sequence[Hit]) -> dict[int, float]:
    """Returns relevance by belief id. Cosines differ by embedder, so they are scaled to 0 to 1."""
    cosines = [s for _, c in hits for s in (c.similarity, c.cue_similarity) if s is not None]
    low, high = min(cosines, default=0), max(cosines, default=0)
    best_keyword = max((c.keyword_score for _, c in hits), default=0) or 1

    def scaled(cosine: float | None) -> float:
        return 0 if cosine is None else (cosine - low) / (high - low) if high > low else 1

    # Few excerpts have a cue, so an excerpt's wording stands in for one.
    return {
        row["id"]: WORDING * scaled(c.similarity)
        + CUE * max(scaled(c.cue_similarity), scaled(c.similarity) * row["verbatim"])
        + KEYWORD * c.keyword_score / best_keyword
        for row, c in hits
    }


@dataclass(frozen=True, slots=True)
class BeliefScoring:
    """Scores beliefs for one turn."""

    day: date
    project: str
    favours_repeated: bool
    # When the peer last said anything that is known.
    latest: datetime

    def score(self, row: Row, relevance: float) -> tuple[float, pb.BriefReason.ValueType]:
        """Returns the score, and the reason that contributed most to it."""
        bonus, reason = 0.0, pb.BRIEF_REASON_ROOM
        if row["standing"]:
            bonus, reason = 0 if row["verbatim"] else PROFILE, pb.BRIEF_REASON_PROFILE
        elif row["attribute"]:
            bonus = ATTRIBUTE
        if row["event_date"] and -DAYS_BEHIND <= (row["event_date"] - self.day).days <= DAYS_AHEAD:
            bonus, reason = bonus + NEAR_IN_TIME, pb.BRIEF_REASON_TIME
        if belongs_to(row, self.project):
            bonus += PROJECT_RULE if row["standing"] >= Importance.VITAL else PROJECT
            reason = pb.BRIEF_REASON_PROJECT
        elif row["project"]:
            bonus += UNKNOWN_PROJECT
        if row["verbatim"]:
            lasting = row["standing"] >= Importance.VITAL
            age = 0 if lasting else min(1, (self.latest - row["last_said_at"]).days / AGE_DAYS)
            bonus += CONFIDENCE * (row["confidence"] - USUAL_CONFIDENCE) - AGE * age
        if self.favours_repeated:
            bonus += REPEATED * (1 - 1 / max(1, row["times"]))
        bears = relevance >= (RELEVANT_EXCERPT if row["verbatim"] else RELEVANT)
        return relevance + bonus, pb.BRIEF_REASON_TURN if bears else reason
