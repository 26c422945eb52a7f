"""Finds the item that makes a step fail, one trial at a time.

A trial is a run of the real step whose result is rolled back, and in which harmless text stands in
for all items but those on trial. In a control, none is on trial. If a control fails, then
everything fails, and no item is to blame. The state is kept in the row of work, so the search
also finds an item that crashes its worker.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from enum import Enum, auto
from typing import TypeAlias

from peerage_queue.item_filter import Item
from peerage_queue.outcomes import Fault, Retry

# The last suspect must fail at each S, and a control must pass at each C. The order is irregular so
# that a provider which fails at random, or on every other call, is most unlikely to match it.
PROOF = "SCCSSCSCCSSC"
# If the provider says that it refuses the text, one failure and one control are proof enough.
PROOF_OF_REFUSAL = PROOF[:2]
# When looking for a refused text, a trial that fails in another way is repeated this many times.
MAX_SETBACKS = 4


@dataclass(frozen=True, slots=True)
class Culprit:
    item: Item
    cause: str


class NoCulprit(Enum):
    CONTROL_FAILED = auto()
    EACH_ITEM_PASSES = auto()


TrialResult: TypeAlias = "Bisection | Culprit | NoCulprit"


@dataclass(frozen=True, slots=True)
class Bisection:
    # True if a model failed. A control then counts as passed only if a model answered in it.
    needs_answer: bool
    # Empty until the first control has shown what the step reads.
    suspects: tuple[Item, ...] = ()
    # The steps of the proof that the last suspect has been through, and how it failed.
    proved: int = 0
    cause: str = ""
    refused: bool = False
    setbacks: int = 0

    @classmethod
    def from_json(cls, stored: str) -> "Bisection":
        fields = json.loads(stored)
        return cls(**fields | {"suspects": tuple(Item(*item) for item in fields["suspects"])})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def on_trial(self) -> tuple[Item, ...]:
        """The items that keep their real text in the next trial. It is empty for a control."""
        if len(self.suspects) == 1:
            return self.suspects if PROOF[self.proved] == "S" else ()
        return self.suspects[: len(self.suspects) // 2]

    def passed(self, seen: Iterable[Item], *, answered: bool) -> TrialResult:
        return replace(self, setbacks=0)._passed(seen, answered)

    def failed(self, failure: Retry) -> TrialResult:
        # If each timeout restarted the bisection, it would never end with an unreliable provider.
        if self.refused and failure.fault is not Fault.INPUT and self.setbacks < MAX_SETBACKS:
            return replace(self, setbacks=self.setbacks + 1)
        return replace(self, setbacks=0)._failed(failure)

    def _passed(self, seen: Iterable[Item], answered: bool) -> TrialResult:
        if not self.on_trial and self.needs_answer and not answered:
            return NoCulprit.CONTROL_FAILED
        if len(self.suspects) == 1:
            return NoCulprit.EACH_ITEM_PASSES if self.on_trial else self._next_step_of_proof()
        rest = self.suspects[len(self.on_trial) :] or tuple(seen)
        return replace(self, suspects=rest) if rest else NoCulprit.EACH_ITEM_PASSES

    def _failed(self, failure: Retry) -> TrialResult:
        if not self.on_trial or failure.fault is Fault.OUTSIDE:
            return NoCulprit.CONTROL_FAILED
        refused = failure.fault is Fault.INPUT
        if len(self.suspects) > 1:
            return replace(self, suspects=self.on_trial, refused=refused)
        return replace(self, cause=failure.cause, refused=refused)._next_step_of_proof()

    def _next_step_of_proof(self) -> TrialResult:
        if self.proved + 1 >= len(PROOF_OF_REFUSAL if self.refused else PROOF):
            return Culprit(self.suspects[0], self.cause)
        return replace(self, proved=self.proved + 1)
