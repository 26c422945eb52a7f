"""Lets background work give way to a burst of writes in the same process."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

MEMORY_SECONDS = 0.5
BURST_SHARE = 0.4
# Writing that goes on for longer is the normal load, and must share with the work that it causes.
LONGEST_BURST_SECONDS = 60
LONGEST_PAUSE_SECONDS = 4


class Traffic:
    """Keeps a fading average of the share of time in which a write is being served."""

    def __init__(self) -> None:
        self._writing = 0
        self._share = 0.0
        self._noted_at = self._calm_at = time.monotonic()

    @contextmanager
    def writing(self) -> Iterator[None]:
        self._catch_up()
        self._writing += 1
        try:
            yield
        finally:
            self._catch_up()
            self._writing -= 1

    def pause(self) -> float:
        """The seconds to put off a backlog for: none without a burst, and few early in one."""
        self._catch_up()
        lasted = self._noted_at - self._calm_at
        return min(lasted, LONGEST_PAUSE_SECONDS) if lasted < LONGEST_BURST_SECONDS else 0

    async def give_way(self) -> None:
        """Waits for a burst to end, but not for so long that work starves."""
        give_up = time.monotonic() + LONGEST_PAUSE_SECONDS
        while self.pause() and time.monotonic() < give_up:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    def _catch_up(self) -> None:
        now = time.monotonic()
        kept = math.exp((self._noted_at - now) / MEMORY_SECONDS)
        self._share = kept * self._share + (1 - kept) * bool(self._writing)
        self._noted_at = now
        if self._share <= BURST_SHARE:
            self._calm_at = now
