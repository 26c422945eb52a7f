"""A small linear classifier that says what sort of thing a sentence or a question is.

`scripts/scorer` holds its examples, and the script that makes its weights.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from peerage_models.scorer.features import features, tokens
from peerage_models.text_cache import cached_by_hash

# Weights are stored as whole multiples of this.
WEIGHT_STEP = 0.25


class Label(StrEnum):
    VITAL = "vital"
    IDENTITY = "identity"
    PROFILE = "profile"
    PREFERENCE = "preference"
    AVERSION = "aversion"
    DIRECTIVE = "directive"
    LESSON = "lesson"
    EVENT = "event"
    TASK = "task"
    FACT = "fact"
    WORLD = "world"
    PROMISE = "promise"
    PASSING = "passing"
    REPLY = "reply"
    ASK = "ask"
    CHAT = "chat"
    ADVICE = "advice"
    UNREAL = "unreal"


# The probability of each label.
Scores = Mapping[Label, float]

# Excerpts, summaries and the index score the same sentence moments apart.
RECENT_SENTENCES = 8192


class Scorer:
    def __init__(self, vocabulary: Sequence[str], weights: NDArray[np.float32]) -> None:
        """`weights` has a row for each feature, and a column for each label."""
        self._rows = {feature: row for row, feature in enumerate(vocabulary)}
        self._weights = weights
        self._labels = list(Label)

    def scores(self, text: str) -> Scores:
        found = features(tokens(text))
        rows = [row for row in map(self._rows.get, found) if row is not None]
        # Unknown features count in the divisor, so unfamiliar text gets no confident label.
        odds = np.exp(self._weights[rows].sum(axis=0, dtype=np.float64) / len(found) ** 0.5)
        return dict(zip(self._labels, (odds / odds.sum()).tolist(), strict=True))


def _sentence_scores(text: str) -> Scores:
    return load_scorer("sentences").scores(text)


sentence_scores = cached_by_hash(_sentence_scores, RECENT_SENTENCES)


def question_scores(text: str) -> Scores:
    """The label that an answer to this question would have."""
    return load_scorer("questions").scores(text)


@cache
def load_scorer(name: str) -> Scorer:
    path = files("peerage_models.scorer") / "weights" / f"{name}.npz"
    with path.open("rb") as file, np.load(file) as stored:
        vocabulary = stored["vocabulary"].tobytes().decode().split("\n")
        return Scorer(vocabulary, stored["weights"].astype(np.float32) * WEIGHT_STEP)
