"""Checks what a model infers from beliefs."""

from collections.abc import Sequence
from dataclasses import dataclass

from peerage_deriver.extraction.names import Vocabulary, names_in
from peerage_deriver.extraction.numbers import numbers_are_found
from peerage_deriver.extraction.premises import telling_words
from peerage_deriver.memory.beliefs import MAX_STATEMENT_CHARS, Belief, resting_on
from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_domain.memory import Importance, Kind, Level, Origin
from peerage_domain.text.words import one_line

CONFIDENCE = {Level.DEDUCTIVE: 0.7, Level.INDUCTIVE: 0.5}
# A pattern gains this from each independent premise past the second.
CONFIDENCE_PER_PREMISE = 0.1
MAX_PATTERN_CONFIDENCE = 0.8


@dataclass(frozen=True, slots=True)
class Inference:
    """What a model offers."""

    text: str
    cites: tuple[int, ...]
    level: Level


def infer(
    offer: Inference, shown: Sequence[Belief], *, observed: int, name: str, model: str
) -> ConclusionDraft | None:
    """`shown` are one observer's beliefs as the prompt numbered them, from 1."""
    text = one_line(offer.text)
    if not all(1 <= n <= len(shown) for n in offer.cites) or len(text) > MAX_STATEMENT_CHARS:
        return None
    premises = [shown[number - 1] for number in sorted(set(offer.cites))]
    words = telling_words(text) - telling_words(name)
    if len(premises) < 2 or any(words <= telling_words(belief.content) for belief in shown):
        return None
    unexplained = words - telling_words(" ".join(premise.content for premise in premises))
    lenders = [belief for belief in shown if unexplained & telling_words(belief.content)]
    source = " ".join([name, *(f"{b.content} {b.event_date or ''}" for b in premises + lenders)])
    named = all(map(Vocabulary(source).has_name, names_in(text, source=source)))
    confidence = _confidence(offer.level, premises)
    if not (confidence and named and numbers_are_found(text, source)):
        return None
    statement = ConclusionStatement(
        text, offer.level, Kind.FACT, Importance.ORDINARY, confidence, Origin.MODEL, model
    )
    return resting_on(observed, statement, premises, lenders)


def _confidence(level: Level, premises: list[Belief]) -> float:
    if level is not Level.INDUCTIVE:
        return CONFIDENCE[level]
    # Two statements from one message are one occasion, and an inference is none.
    occasions = len({p.telling or -p.conclusion for p in premises if not p.inferred})
    gained = CONFIDENCE_PER_PREMISE * (occasions - 2)
    return min(CONFIDENCE[level] + gained, MAX_PATTERN_CONFIDENCE) if occasions >= 2 else 0
