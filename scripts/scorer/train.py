"""Trains the scorer that ranks excerpts, and writes its weights into `peerage_models`.

.venv/bin/python scripts/scorer/train.py
"""

import hashlib
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peerage_models.scorer.classifier import WEIGHT_STEP, Label
from peerage_models.scorer.features import features, tokens

HERE = Path(__file__).parent
WEIGHTS = HERE.parents[1] / "libs/models/peerage_models/scorer/weights"
SCORERS = ("sentences", "questions")

EPOCHS = 14
LEARNING_RATE = 1.2
DROPOUT = 0.3
# Slows the first steps, so that a word that is seen once does not outweigh a common phrase.
DAMPING = 0.3
# A feature that came up less often is an accident of the stray words.
LEAST_TIMES = 3
# Words that people put round a sentence without changing what it is.
OPENERS = ("ok", "oh", "also", "btw", "and", "so", "well", "anyway", "fyi", "actually", "but")
CLOSERS = ("btw", "tho", "now", "too", "though", "as well", "you know")

_CHOICE = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Example:
    text: str
    label: Label
    language: str


class Step(NamedTuple):
    rows: list[int]
    value: float
    label: int


def examples(name: str) -> Iterator[Example]:
    for path in sorted((HERE / name).glob("*.txt")):
        language = path.stem.partition("_")[0]
        for line in path.read_text("utf-8").splitlines():
            if line.startswith("["):
                label = Label(line.strip("[]"))
            elif line and not line.startswith("#"):
                yield from (Example(text, label, language) for text in _expanded(line))


def _expanded(line: str) -> list[str]:
    """The nth text takes the nth choice from each pair of braces; short lists start over."""
    parts = [part.split("|") for part in _CHOICE.split(line)]
    return ["".join(part[n % len(part)] for part in parts) for n in range(max(map(len, parts)))]


def _as_typed(example: Example, dice: random.Random, strays: list[str]) -> list[str]:
    """Real sentences lack question marks, and have words that say nothing about their label."""
    words = tokens(example.text)
    if words[-1:] == ["?"] and dice.random() < 0.4:
        words.pop()
    if example.language == "english":
        if len(words) > 2 and dice.random() < 0.5:
            for stray in dice.sample(strays, dice.randint(1, 3)):
                words.insert(dice.randint(2, len(words)), stray)
        if dice.random() < 0.2:
            words = [dice.choice(OPENERS), *words]
        if dice.random() < 0.08:
            words += dice.choice(CLOSERS).split()
    return words


def train(given: list[Example]) -> tuple[list[str], NDArray[np.int8]]:
    rows: dict[str, int] = {}
    steps = list(_steps(given, rows))
    weights = _fit(steps, len(rows))
    rounded = np.clip(np.round(weights / WEIGHT_STEP), -127, 127).astype(np.int8)
    times = np.bincount([row for step in steps for row in step.rows])
    useful = (np.abs(rounded).max(axis=1) > 1) & (times >= LEAST_TIMES)
    return [feature for feature, row in rows.items() if useful[row]], rounded[useful]


def _steps(given: list[Example], rows: dict[str, int]) -> Iterator[Step]:
    """Numbers the features in `rows`. Dropping some keeps the scorer from leaning on any one."""
    dice, labels = random.Random(0), list(Label)
    # "Allergic" is never a stray word, or the scorer would learn to lean on "I am" instead.
    plain = (e for e in given if e.language == "english" and e.label is not Label.VITAL)
    strays = [word for example in plain for word in tokens(example.text) if len(word) > 4]
    for _ in range(EPOCHS):
        for example in dice.sample(given, len(given)):
            found = features(_as_typed(example, dice, strays))
            seen = [rows.setdefault(f, len(rows)) for f in found if dice.random() > DROPOUT]
            yield Step(seen, len(found) ** -0.5 / (1 - DROPOUT), labels.index(example.label))


def _fit(steps: list[Step], size: int) -> NDArray[np.float64]:
    """Softmax regression by AdaGrad. The late weights are averaged, so the order matters little."""
    weights = np.zeros((size, len(Label)))
    squares, mean = np.full_like(weights, DAMPING), np.zeros_like(weights)
    sampled = range(len(steps) // 2, len(steps), 500)
    for number, (rows, value, label) in enumerate(steps):
        odds = np.exp(weights[rows].sum(axis=0) * value)
        error = odds / odds.sum()
        error[label] -= 1
        squares[rows] += (error * value) ** 2
        weights[rows] -= LEARNING_RATE * error * value / np.sqrt(squares[rows])
        if number in sampled:
            mean += weights / len(sampled)
    return mean


def digest(name: str) -> str:
    """Changes with the examples and their features, so that a test can tell stale weights."""
    read = [(example.label.value, features(tokens(example.text))) for example in examples(name)]
    return hashlib.sha256(repr((read, [label.value for label in Label])).encode()).hexdigest()


def main() -> None:
    for name in SCORERS:
        given = list(examples(name))
        vocabulary, weights = train(given)
        packed = np.frombuffer("\n".join(vocabulary).encode(), np.uint8)
        path = WEIGHTS / f"{name}.npz"
        np.savez_compressed(path, vocabulary=packed, weights=weights, digest=digest(name))
        print(f"{name}: {len(given):,} examples, {len(vocabulary):,} features")


if __name__ == "__main__":
    main()
