"""Lets a workspace's background work give way to its own burst of writes in the same process."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from peerage_store.work import Job

MEMORY_SECONDS = 0.5
# It is a burst when, on average, so many writes are being served at once.
BURST_LOAD = 0.4
# Writing that goes on for longer is the normal load, and must share with the work that it causes.
LONGEST_BURST_SECONDS = 60
LONGEST_PAUSE_SECONDS = 3
WORKSPACES_KEPT = 1024


class GiveWay(Exception):
    def __init__(self, pause: timedelta) -> None:
        self.pause = pause


@dataclass(slots=True)
class _Load:
    """A fading average of the number of writes being served."""

    noted_at: float
    calm_at: float
    level: float = 0

    def fade(self, now: float) -> None:
        self.level *= math.exp((self.noted_at - now) / MEMORY_SECONDS)
        self.noted_at = now
        if self.level <= BURST_LOAD:
            self.calm_at = now


class Traffic:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._loads: dict[int, _Load] = {}

    def note_write(self, workspace: int, seconds: float) -> None:
        now = self._clock()
        load = self._loads.pop(workspace, None) or _Load(now, now)
        load.fade(now)
        # One slow write is no burst.
        load.level += min(seconds / MEMORY_SECONDS, BURST_LOAD / 2)
        self._loads[workspace] = load
        if len(self._loads) > WORKSPACES_KEPT:
            del self._loads[next(iter(self._loads))]

    def give_way(self, job: Job) -> None:
        """In a burst, puts off the step that calls it: only briefly, if the burst is young."""
        overdue = (job.claimed_at - job.opened_at).total_seconds() > LONGEST_BURST_SECONDS
        if (load := self._loads.get(job.workspace)) and not (job.hurried or overdue):
            load.fade(self._clock())
            if 0 < (lasted := load.noted_at - load.calm_at) < LONGEST_BURST_SECONDS:
                raise GiveWay(timedelta(seconds=min(lasted, LONGEST_PAUSE_SECONDS)))
