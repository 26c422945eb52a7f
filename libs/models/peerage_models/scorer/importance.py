"""What each of the scorer's labels means for memory: a kind, a standing and a worth."""

from dataclasses import dataclass

from peerage_domain.memory import Importance, Kind
from peerage_models.scorer.classifier import Label, Scores

# A place in every context takes this probability of one label.
LEAST_FOR_VITAL = 0.5
# An instruction takes more, since a false one would be obeyed on every turn.
LEAST_FOR_DIRECTIVE = 0.6
# A place on the card takes this probability of the labels that go there, between them.
LEAST_FOR_CARD = 0.6
LEAST_VITAL_FOR_CARD = 0.35

# Labels that are not here are never kept. Worth is how much it would matter to miss one.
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
    # The probability that the words tell anything at all.
    informative: float
    # The same, with each label weighed by its worth.
    confidence: float


def rate(scores: Scores) -> Rating:
    label = max(_MEANINGS, key=scores.__getitem__)
    kind, importance, _ = _MEANINGS[label]
    informative = sum(scores[each] for each in _MEANINGS)
    if scores[label] < (LEAST_FOR_DIRECTIVE if label is Label.DIRECTIVE else LEAST_FOR_VITAL):
        kind = Kind.FACT if kind in (Kind.DIRECTIVE, Kind.LESSON) else kind
        on_card = sum(scores[each] for each, meaning in _MEANINGS.items() if meaning[1])
        likely = on_card >= LEAST_FOR_CARD or scores[Label.VITAL] >= LEAST_VITAL_FOR_CARD
        importance = min(importance, Importance(likely))
    confidence = sum(scores[each] * weight for each, (_, _, weight) in _MEANINGS.items())
    return Rating(label, scores[label], kind, importance, informative, round(confidence, 3))
