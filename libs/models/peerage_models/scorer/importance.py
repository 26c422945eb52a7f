"""What each of the scorer's labels means for memory: a kind, a standing and a worth."""

from dataclasses import dataclass

from peerage_domain.memory import Kind, Standing
from peerage_models.scorer.classifier import Label, Scores

# A place in every context takes this probability of one label.
LEAST_FOR_GUIDANCE = 0.5
# An instruction takes more, since a false one would be obeyed on every turn.
LEAST_FOR_DIRECTIVE = 0.6
# A place on the card takes this probability of the labels that go there, between them.
LEAST_FOR_CARD = 0.6
LEAST_VITAL_FOR_CARD = 0.35

# Labels that are not here are never kept. Worth is how much it would matter to miss one.
_MEANINGS: dict[Label, tuple[Kind, Standing, float]] = {
    Label.VITAL: (Kind.FACT, Standing.GUIDANCE, 1.0),
    Label.IDENTITY: (Kind.FACT, Standing.PROFILE, 0.9),
    Label.DIRECTIVE: (Kind.DIRECTIVE, Standing.GUIDANCE, 0.85),
    Label.LESSON: (Kind.LESSON, Standing.GUIDANCE, 0.8),
    Label.AVERSION: (Kind.PREFERENCE, Standing.GUIDANCE, 0.7),
    Label.PROFILE: (Kind.FACT, Standing.PROFILE, 0.7),
    Label.PREFERENCE: (Kind.PREFERENCE, Standing.PROFILE, 0.65),
    Label.TASK: (Kind.FACT, Standing.NONE, 0.6),
    Label.FACT: (Kind.FACT, Standing.NONE, 0.6),
    Label.EVENT: (Kind.EVENT, Standing.NONE, 0.55),
    Label.PROMISE: (Kind.FACT, Standing.NONE, 0.5),
    Label.WORLD: (Kind.FACT, Standing.NONE, 0.45),
    Label.PASSING: (Kind.FACT, Standing.NONE, 0.3),
}


@dataclass(frozen=True, slots=True)
class Rank:
    # The likeliest of the labels that are kept, and its probability.
    label: Label
    certainty: float
    kind: Kind
    standing: Standing
    # The probability that the words tell anything at all.
    news: float
    # The same, with each label weighed by its worth.
    confidence: float


def rank(scores: Scores) -> Rank:
    label = max(_MEANINGS, key=scores.__getitem__)
    kind, standing, _ = _MEANINGS[label]
    news = sum(scores[each] for each in _MEANINGS)
    if scores[label] < (LEAST_FOR_DIRECTIVE if label is Label.DIRECTIVE else LEAST_FOR_GUIDANCE):
        kind = Kind.FACT if kind in (Kind.DIRECTIVE, Kind.LESSON) else kind
        on_card = sum(scores[each] for each, meaning in _MEANINGS.items() if meaning[1])
        likely = on_card >= LEAST_FOR_CARD or scores[Label.VITAL] >= LEAST_VITAL_FOR_CARD
        standing = min(standing, Standing(likely))
    confidence = sum(scores[each] * worth for each, (_, _, worth) in _MEANINGS.items())
    return Rank(label, scores[label], kind, standing, news, round(confidence, 3))
