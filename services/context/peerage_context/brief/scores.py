"""What a belief is worth to one turn: how much it bears on the turn, plus how much it matters."""

from collections.abc import Sequence
from datetime import date

from peerage.v1 import context_pb2 as pb
from peerage_context.brief.projects import belongs_to
from peerage_context.ranking.candidates import Hit
from peerage_domain.memory import Kind, Standing
from peerage_store.statements import Row

GUIDANCE_KINDS = [Kind.DIRECTIVE.value, Kind.LESSON.value]
# The attributes that say who a peer is, in the order that they are told.
IDENTITY = ["name", "home city", "occupation", "employer"]
DAYS_AHEAD = 30
DAYS_BEHIND = 7

# The parts of relevance. Each is 1 for the best match of its kind.
WORDING = 0.4
CUE = 0.6
KEYWORD = 0.2
EXCERPT_CUE = 0.5
CONFIDENCE = 1.5
AGE = 0.8
AGE_DAYS = 120
EXCERPT_PROFILE = 0.1
# From here up, a line is said to be there for the turn.
RELEVANT = 0.35

# What is added whatever the turn.
PROJECT_RULE = 1.0
PROJECT = 0.3
PROFILE = 0.3
NEAR_IN_TIME = 0.35
REPEATED = 0.3
# With no project known, most turns are not about the one that a note is limited to.
UNKNOWN_PROJECT = -0.3


def relevance_of(hits: Sequence[Hit]) -> dict[int, float]:
    """By belief id. Cosines differ by embedder, so each is placed between the lowest and best."""
    cosines = [s for _, c in hits for s in (c.similarity, c.cue_similarity) if s is not None]
    low, high = min(cosines, default=0), max(cosines, default=0)
    best_keyword = max((c.keyword_score for _, c in hits), default=0) or 1

    def placed(cosine: float | None) -> float:
        return 0 if cosine is None else (cosine - low) / (high - low) if high > low else 1

    return {
        row["id"]: WORDING * placed(c.similarity)
        + CUE
        * (placed(c.similarity) * EXCERPT_CUE if row["verbatim"] else placed(c.cue_similarity))
        + KEYWORD * c.keyword_score / best_keyword
        for row, c in hits
    }


def worth_of(
    row: Row, relevance: float, project: str, day: date, favours_repeated: bool
) -> tuple[float, pb.BriefReason.ValueType]:
    """With the reason that counts most."""
    parts = {pb.BRIEF_REASON_ROOM: 0.0}
    if row["standing"]:
        parts[pb.BRIEF_REASON_PROFILE] = EXCERPT_PROFILE if row["verbatim"] else PROFILE
    if row["event_date"] and -DAYS_BEHIND <= (row["event_date"] - day).days <= DAYS_AHEAD:
        parts[pb.BRIEF_REASON_TIME] = NEAR_IN_TIME
    if belongs_to(row, project):
        rule = row["standing"] >= Standing.GUIDANCE
        parts[pb.BRIEF_REASON_PROJECT] = PROJECT_RULE if rule else PROJECT
    worth = relevance + sum(parts.values())
    if row["verbatim"]:
        age = max(0, (day - row["last_said_at"].date()).days)
        worth += CONFIDENCE * (row["confidence"] - 0.6) - AGE * age / (age + AGE_DAYS)
    if row["project"] and not project:
        worth += UNKNOWN_PROJECT
    if favours_repeated:
        worth += REPEATED * (1 - 1 / max(1, row["times"]))
    return worth, pb.BRIEF_REASON_TURN if relevance >= RELEVANT else max(
        parts, key=parts.__getitem__
    )
