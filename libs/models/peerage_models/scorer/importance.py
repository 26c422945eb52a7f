"""Decides a sentence's kind and importance from the scorer's label probabilities."""

from dataclasses import dataclass

from peerage_domain.memory import Importance, Kind
from peerage_models.scorer.classifier import Label, Scores

# A sentence is vital only if a single vital label has this probability.
LEAST_FOR_VITAL = 0.5
# A directive needs more, since a false one would be obeyed on every turn.
LEAST_FOR_DIRECTIVE = 0.6
# A sentence goes on the card if the labels that belong there add up to this probability.
LEAST_FOR_CARD = 0.6
LEAST_VITAL_FOR_CARD = 0.35

# Each label's kind, importance and weight, which is how much it would matter to miss one. A
# sentence with any other label is never kept.
_MEANINGS: dict[Label, tuple[Kind, Importance, float]] = {
    Label.VITAL: (Kind.FACT, Importance.VITAL, 1.0),
    Label.IDENTITY: (Kind.FACT, Importance.PROFILE, 0.9),
    Label.DIRECTIVE: (Kind.DIRECTIVE, Importance.VITAL, 0.85),
    Label.LESSON: (Kind.LESSON, Importance.VITAL, 0.8),
    Label.AVERSION: (Kind.PREFERENCE, Importance.VITAL, 0.7),
    Label.PROFILE: (Kind.FACT, Importance.PROFILE, 0.7),
    Label.PREFERENCE: (Kind.PREFERENCE, Importance.PROFILE, 0.65),
    Label.TASK: (Kind.FACT, Importance.ORDINARY, 0.6),
    Label.FACT: (Kind.FACT, Importance.ORDINARY, 0.6),
    Label.EVENT: (Kind.EVENT, Importance.ORDINARY, 0.55),
    Label.PROMISE: (Kind.FACT, Importance.ORDINARY, 0.5),
    Label.WORLD: (Kind.FACT, Importance.ORDINARY, 0.45),
    Label.PASSING: (Kind.FACT, Importance.ORDINARY, 0.3),
}


@dataclass(frozen=True, slots=True)
class Rating:
    # The likeliest of the labels that are kept, and its probability.
    label: Label
    certainty: float
    kind: Kind
    importance: Importance
    # The probability that the sentence holds any information worth keeping.
    informative: float
    # The same probability, with each label multiplied by its weight.
    confidence: float


def rate(scores: Scores) -> Rating:
    label = max(_MEANINGS, key=scores.__getitem__)
    kind, importance, _ = _MEANINGS[label]
    informative = sum(scores[each] for each in _MEANINGS)
    if scores[label] < (LEAST_FOR_DIRECTIVE if label is Label.DIRECTIVE else LEAST_FOR_VITAL):
        kind = Kind.FACT if kind.is_guidance else kind
        on_card = sum(scores[each] for each, meaning in _MEANINGS.items() if meaning[1])
        likely = on_card >= LEAST_FOR_CARD or scores[Label.VITAL] >= LEAST_VITAL_FOR_CARD
        importance = min(importance, Importance(likely))
    confidence = sum(scores[each] * weight for each, (_, _, weight) in _MEANINGS.items())
    return Rating(label, scores[label], kind, importance, informative, round(confidence, 3))
