"""Has background work take turns at the event loop and at threads, so that requests stay quick."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

# Between two slices of work on the event loop, every waiting request is served.
LOOP_SLICE_SECONDS = 0.0005
# Background work gets this share of the time that other tasks spend on the event loop.
BACKGROUND_SHARE = 0.1
LONGEST_BACKGROUND_SLICE_SECONDS = 0.005

_R = TypeVar("_R")


class LoopTurns:
    """Background tasks take turns at one slice, so twenty delay a request no more than one does."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._last_ended = 0.0

    async def run(self, work: Callable[[float], _R]) -> _R:
        """`work` is told how many seconds it may take."""
        asked = time.monotonic()
        async with self._turn:
            await asyncio.sleep(0)
            earned = BACKGROUND_SHARE * (time.monotonic() - max(asked, self._last_ended))
            seconds = min(max(earned, LOOP_SLICE_SECONDS), LONGEST_BACKGROUND_SLICE_SECONDS)
            try:
                return work(seconds)
            finally:
                self._last_ended = time.monotonic()


class ThreadTurns:
    """Background threads run one at a time, since the event loop waits for the GIL behind each.

    A workspace has one place in the line, so its backlog delays another by one turn.
    """

    def __init__(self) -> None:
        self._line = asyncio.Lock()
        self._places: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, workspace: int) -> AsyncIterator[None]:
        place = self._places.setdefault(workspace, asyncio.Lock())
        async with place, self._line:
            yield
