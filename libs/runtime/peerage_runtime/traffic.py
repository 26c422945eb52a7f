"""Lets background work give way to a burst of writes in the same process."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

MEMORY_SECONDS = 0.25
BURST_SHARE = 0.4


class Traffic:
    """Keeps a fading average of the share of time in which a write is being served."""

    def __init__(self) -> None:
        self._writing = 0
        self._share = 0.0
        self._noted_at = time.monotonic()

    @contextmanager
    def writing(self) -> Iterator[None]:
        self._catch_up()
        self._writing += 1
        try:
            yield
        finally:
            self._catch_up()
            self._writing -= 1

    async def give_way(self, at_most: float) -> None:
        """Returns at once, unless there is a burst. The bound keeps work from starving."""
        give_up = time.monotonic() + at_most
        while self._catch_up() > BURST_SHARE and time.monotonic() < give_up:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    def _catch_up(self) -> float:
        now = time.monotonic()
        kept = math.exp((self._noted_at - now) / MEMORY_SECONDS)
        self._share = kept * self._share + (1 - kept) * bool(self._writing)
        self._noted_at = now
        return self._share
