"""Limits how often each key may call."""

import math
import time
from collections.abc import Callable

from peerage_domain.errors import RateLimited
from peerage_runtime.settings import Settings

MINUTE = 60.0


class TooManyCalls(RateLimited):
    def __init__(self, per_minute: int, wait: float) -> None:
        self.retry_after = math.ceil(wait)
        super().__init__(
            f"This key may make {per_minute:,} calls a minute; try again in {self.retry_after} s."
        )


class RateLimiter:
    """A token bucket for each key, which holds a minute's calls. Zero means no limit."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}
        self._swept_at = clock()

    def check(self, key_id: str) -> None:
        if self._per_minute:
            self._calls_left(key_id, self._clock())

    def spend(self, key_id: str) -> None:
        if self._per_minute:
            now = self._clock()
            self._buckets[key_id] = self._calls_left(key_id, now) - 1, now
            if now - self._swept_at > MINUTE:  # A bucket that has been idle so long is full.
                self._buckets = {k: b for k, b in self._buckets.items() if now - b[1] < MINUTE}
                self._swept_at = now

    def _calls_left(self, key_id: str, now: float) -> float:
        left, then = self._buckets.get(key_id, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * self._per_minute / MINUTE)
        if left < 1:
            raise TooManyCalls(self._per_minute, (1 - left) * MINUTE / self._per_minute)
        return left


def rate_limiter(settings: Settings) -> RateLimiter:
    """Without keys, all callers share one bucket, so the limit applies only if it is set."""
    applies = settings.auth_secret or "rate_limit_per_minute" in settings.model_fields_set
    return RateLimiter(settings.rate_limit_per_minute if applies else 0)
