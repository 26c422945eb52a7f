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
    """Run it again. Until then it is pending, and those who wait for memory wait for it."""

    after: timedelta | None = None


class Fault(Enum):
    """Where the cause of a failure lies, as far as the error tells."""

    OUTSIDE = auto()
    INPUT = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Retry:
    """It failed, and backs off for at least `after`. The cause must hold no message text."""

    cause: str
    after: timedelta = timedelta(0)
    fault: Fault = Fault.UNKNOWN
    of_model: bool = False


@dataclass(frozen=True, slots=True)
class Stale:
    """Something that it read has changed, so its result was not stored."""


@dataclass(frozen=True, slots=True)
class Parked:
    """It cannot run yet, and is not pending. Only a wait for a model has no known end."""

    waiting: Waiting
    delay: timedelta | None = None


Outcome: TypeAlias = Done | More | Retry | Stale | Parked


def more_if(unfinished: bool) -> Done | More:
    return More() if unfinished else Done()
