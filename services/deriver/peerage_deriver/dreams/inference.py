"""Checks what a model infers from beliefs, and words the contradictions among them."""

from collections.abc import Sequence

from peerage_deriver.extraction.grounding import (
    CONFIDENCE,
    MAX_STATEMENT_CHARS,
    Claim,
    claimed_words,
)
from peerage_deriver.reconciliation.rules import Belief
from peerage_domain.memory import Finding, Kind, Level, Origin, Standing, Statement
from peerage_domain.words import content_words, one_line

CONTRADICTION_CONFIDENCE = 0.7
# A pattern gains this from each independent premise past the second.
CONFIDENCE_PER_PREMISE = 0.1
MAX_PATTERN_CONFIDENCE = 0.8


def infer(
    claim: Claim, shown: Sequence[Belief], *, observed: int, name: str, model: str
) -> Finding | None:
    """`shown` are one observer's beliefs as the prompt numbered them, from 1."""
    text = one_line(claim.text)
    if not all(1 <= n <= len(shown) for n in claim.cites) or len(text) > MAX_STATEMENT_CHARS:
        return None
    premises = [shown[number - 1] for number in sorted(set(claim.cites))]
    words = claimed_words(text, name)
    if len(premises) < 2 or any(words <= content_words(belief.content) for belief in shown):
        return None
    confidence = CONFIDENCE[claim.level]
    if claim.level is Level.INDUCTIVE:
        # Two statements from one message are one occasion, and an inference is none.
        occasions = {p.telling or -p.conclusion for p in premises if not p.inferred}
        if len(occasions) < 2:
            return None
        gained = CONFIDENCE_PER_PREMISE * (len(occasions) - 2)
        confidence = min(confidence + gained, MAX_PATTERN_CONFIDENCE)
    statement = Statement(
        text, claim.level, claim.kind, Standing.NONE, confidence, Origin.MODEL, model
    )
    unexplained = words - content_words(" ".join(premise.content for premise in premises))
    lenders = [belief for belief in shown if unexplained & content_words(belief.content)]
    return _resting_on(observed, statement, premises, lenders)


def contradiction_between(observed: int, one: Belief, other: Belief, model: str) -> Finding:
    """Worded by code, from two statements that its observer holds, so it can leak nothing."""
    statement = Statement(
        f"“{one_line(one.content)}” conflicts with “{one_line(other.content)}”",
        Level.CONTRADICTION,
        Kind.FACT,
        Standing.NONE,
        CONTRADICTION_CONFIDENCE,
        Origin.MODEL,
        model,
    )
    return _resting_on(observed, statement, [one, other], [])


def _resting_on(
    observed: int, statement: Statement, premises: list[Belief], lenders: list[Belief]
) -> Finding:
    inputs = [*premises, *lenders]
    sessions = {session for belief in inputs for session in belief.sessions}
    # An assertion may belong to no session. What draws on one is then outside every scope too.
    scoped = all(belief.sessions for belief in inputs)
    return Finding(
        observed=observed,
        statement=statement,
        audience=(premises[0].observer,),
        said_at=max(belief.first_said for belief in inputs),
        sessions=tuple(sorted(sessions)) if scoped else (),
        premises=tuple(premise.conclusion for premise in premises),
        lenders=tuple(lender.conclusion for lender in lenders),
    )
