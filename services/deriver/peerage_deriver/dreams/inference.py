"""Checks an inference that a model proposes against its premises, and sets its confidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from peerage_deriver.extraction.borrowed_words import distinctive_words
from peerage_deriver.extraction.names import Vocabulary, names_in
from peerage_deriver.extraction.numbers import numbers_are_found
from peerage_deriver.memory.beliefs import MAX_STATEMENT_CHARS, Belief, draft_from_premises
from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_domain.memory import Importance, Kind, Level, Origin
from peerage_domain.text.words import one_line

CONFIDENCE = {Level.DEDUCTIVE: 0.7, Level.INDUCTIVE: 0.5}
# A pattern gains this from each independent premise past the second.
CONFIDENCE_PER_PREMISE = 0.1
MAX_PATTERN_CONFIDENCE = 0.8


@dataclass(frozen=True, slots=True)
class ProposedInference:
    """An inference from a model's reply, not yet checked."""

    text: str
    cites: tuple[int, ...]
    level: Level


def infer(
    proposal: ProposedInference, shown: Sequence[Belief], *, observed: int, name: str, model: str
) -> ConclusionDraft | None:
    """`shown` are one observer's beliefs as the prompt numbered them, from 1."""
    text = one_line(proposal.text)
    if not all(1 <= n <= len(shown) for n in proposal.cites) or len(text) > MAX_STATEMENT_CHARS:
        return None
    premises = [shown[number - 1] for number in sorted(set(proposal.cites))]
    words = distinctive_words(text) - distinctive_words(name)
    if len(premises) < 2 or any(words <= distinctive_words(belief.content) for belief in shown):
        return None
    unexplained = words - distinctive_words(" ".join(premise.content for premise in premises))
    lenders = [belief for belief in shown if unexplained & distinctive_words(belief.content)]
    source = " ".join([name, *(f"{b.content} {b.event_date or ''}" for b in premises + lenders)])
    named = all(map(Vocabulary(source).has_name, names_in(text, source=source)))
    confidence = _confidence(proposal.level, premises)
    if not (confidence and named and numbers_are_found(text, source)):
        return None
    statement = ConclusionStatement(
        text, proposal.level, Kind.FACT, Importance.ORDINARY, confidence, Origin.MODEL, model
    )
    return draft_from_premises(observed, statement, premises, lenders)


def _confidence(level: Level, premises: list[Belief]) -> float:
    if level is not Level.INDUCTIVE:
        return CONFIDENCE[level]
    # Premises from the same message count as one occasion, and inferred premises do not count.
    occasions = len({p.last_source or -p.conclusion for p in premises if not p.inferred})
    gained = CONFIDENCE_PER_PREMISE * (occasions - 2)
    return min(CONFIDENCE[level] + gained, MAX_PATTERN_CONFIDENCE) if occasions >= 2 else 0
