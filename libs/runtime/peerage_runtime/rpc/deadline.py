"""Holds the current call's deadline. Calls to other services inherit the time that is left."""

import time
from contextvars import ContextVar

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


def set_time_remaining(seconds: float | None) -> None:
    _deadline.set(None if seconds is None else time.monotonic() + seconds)


def time_remaining() -> float | None:
    deadline = _deadline.get()
    return None if deadline is None else max(deadline - time.monotonic(), 0)


def time_to_work(most: float, margin: float = 0.5) -> float:
    """Returns how long the call may work, leaving time for its reply to reach the caller."""
    left = time_remaining()
    return most if left is None else min(most, max(left - margin, left / 2))
