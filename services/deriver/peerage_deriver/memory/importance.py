"""Decides the kind and importance of a statement that a user wrote, using the sentence scorer."""

from peerage_domain.memory import Importance, Kind
from peerage_domain.text.sentences import MAX_SENTENCE_CHARS, Sentence
from peerage_models.scorer.classifier import Label
from peerage_models.scorer.clauses import score_clauses
from peerage_models.scorer.importance import Rating

# The scorer is less reliable outside the first person, so it must be surer to call these vital.
LEAST_FOR_WRITTEN_VITAL = 0.75


def kind_of(text: str) -> Kind:
    return _rating_of(text).kind


def importance_of(kind: Kind, said: str) -> Importance:
    if kind.is_guidance:
        return Importance.VITAL
    if kind is Kind.EVENT:
        return Importance.ORDINARY
    found = _rating_of(said)
    least = Importance.PROFILE if kind is Kind.PREFERENCE else Importance.ORDINARY
    unsure = found.label is Label.VITAL and found.certainty < LEAST_FOR_WRITTEN_VITAL
    if unsure or found.kind.is_guidance:
        return least
    return max(least, found.importance)


def _rating_of(text: str) -> Rating:
    text = text[:MAX_SENTENCE_CHARS]
    return score_clauses(Sentence(0, len(text), text)).rating
