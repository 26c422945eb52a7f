"""How a step of work can end. A step returns one, or raises an error that stands for one."""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from typing import TypeAlias

from peerage_queue.kinds import Waiting


@dataclass(frozen=True, slots=True)
class Done:
    """All that was asked for is done."""


@dataclass(frozen=True, slots=True)
class More:
    """There is more to do, so the step runs again. Meanwhile the work counts as pending."""

    after: timedelta | None = None


class Fault(Enum):
    """Where the cause of a failure lies, as far as the error tells."""

    OUTSIDE = auto()
    INPUT = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Retry:
    """The step failed, and backs off for at least `after`. `cause` must hold no message text."""

    cause: str
    after: timedelta = timedelta(0)
    fault: Fault = Fault.UNKNOWN
    of_model: bool = False


@dataclass(frozen=True, slots=True)
class Stale:
    """Something that the step read has changed, so its result was not stored."""


@dataclass(frozen=True, slots=True)
class Parked:
    """The work cannot run yet, and is not pending. `delay` is None when it waits for a model."""

    waiting: Waiting
    delay: timedelta | None = None


Outcome: TypeAlias = Done | More | Retry | Stale | Parked


def more_if(unfinished: bool) -> Done | More:
    return More() if unfinished else Done()
