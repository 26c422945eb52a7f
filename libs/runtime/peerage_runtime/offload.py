"""Keeps the work on a large input off the event loop. A small input is worked on where it is."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

# In bytes or characters. Work that is linear in an input of this size takes milliseconds.
SMALL_INPUT = 32 * 1024
# Reading prose by its sentences, or mending JSON, costs far more for each character.
SHORT_TEXT = 4096
SLICE_SECONDS = 0.02

# One, because the event loop waits its turn for the GIL behind each busy thread.
_THREAD = ThreadPoolExecutor(1, "offload")

_T = TypeVar("_T")
_R = TypeVar("_R")


async def offload(size: int, work: Callable[..., _R], *arguments: object) -> _R:
    """For work that a limit keeps short, since it cannot be stopped once it has begun."""
    if size <= SMALL_INPUT:
        return work(*arguments)
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work, *arguments)


async def offload_reading(chars: int, work: Callable[..., _R], *arguments: object) -> _R:
    """For work that may take seconds. It has a thread to itself, so no request queues behind it."""
    if chars <= SHORT_TEXT:
        return work(*arguments)
    return await asyncio.to_thread(work, *arguments)


async def offload_each(size: int, results: Iterable[_T]) -> list[_T]:
    """Drains a lazy iterable in slices, between which callers take turns and can be cancelled."""
    if size <= SMALL_INPUT:
        return list(results)
    rest, drained = iter(results), list[_T]()
    while some := await offload(size, _one_slice, rest):
        drained += some
    return drained


def _one_slice(results: Iterator[_T]) -> list[_T]:
    ends_at, some = time.monotonic() + SLICE_SECONDS, []
    for result in results:
        some.append(result)
        if time.monotonic() > ends_at:
            break
    return some
