"""Moves the work on a large input off the event loop. A small input is handled inline."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from peerage_runtime.background_turns import LOOP_SLICE_SECONDS, LoopTurns, ThreadTurns

# In bytes or characters. Work that is linear in an input of this size takes milliseconds.
SMALL_INPUT = 32 * 1024
# Splitting prose into sentences, or repairing JSON, costs far more for each character.
SHORT_TEXT = 4096
THREAD_SLICE_SECONDS = 0.02

# There is one thread, because the event loop waits for the GIL behind each busy thread.
_THREAD = ThreadPoolExecutor(1, "offload")
_LOOP_TURNS = LoopTurns()
_THREAD_TURNS = ThreadTurns()

# After this long the next background thread starts too, so that one slow input holds up no other.
LONGEST_THREAD_TURN_SECONDS = 0.5
# How long a busy thread keeps the GIL from the event loop, which gives it up at each system call.
GIL_SWITCH_SECONDS = 0.0005

# In a task of the queue's workers, the workspace that it works for.
background_workspace: ContextVar[int | None] = ContextVar("background_workspace", default=None)

_T = TypeVar("_T")
_R = TypeVar("_R")


async def offload(size: int, work: Callable[..., _R], *arguments: object) -> _R:
    """Runs short work in the shared thread if it is large. It cannot be stopped once begun."""
    if size <= SMALL_INPUT:
        return work(*arguments)
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work, *arguments)


async def offload_slow(chars: int, work: Callable[..., _R], *arguments: object) -> _R:
    """Runs work that may take seconds in a thread of its own, unless its input is short."""
    if chars <= SHORT_TEXT:
        return work(*arguments)
    return await in_own_thread(work, *arguments)


async def in_own_thread(work: Callable[..., _R], *arguments: object) -> _R:
    """A request's work starts at once. Background work waits for its turn."""
    if (workspace := background_workspace.get()) is None:
        return await asyncio.to_thread(work, *arguments)
    async with _THREAD_TURNS.take(workspace):
        running = asyncio.ensure_future(asyncio.to_thread(work, *arguments))
        try:
            await asyncio.wait([running], timeout=LONGEST_THREAD_TURN_SECONDS)
        except asyncio.CancelledError:
            running.cancel()  # Or asyncio would log its error, which may quote a user's text.
            raise
    return await running


async def on_loop(work: Callable[[], _R]) -> _R:
    """Runs short work that no thread can take. In the background, it waits for its turn."""
    if background_workspace.get() is None:
        return work()
    return await _LOOP_TURNS.run(lambda _: work())


@contextmanager
def out_of_turn() -> Iterator[None]:
    """Background work that holds a connection or a lock must not wait for its turn."""
    token = background_workspace.set(None)
    try:
        yield
    finally:
        background_workspace.reset(token)


async def offload_each(size: int, results: Iterable[_T]) -> list[_T]:
    """Drains a lazy iterable in slices, between which callers take turns and can be cancelled."""
    rest, drained = iter(results), list[_T]()
    seconds = LOOP_SLICE_SECONDS if size <= SMALL_INPUT else THREAD_SLICE_SECONDS
    if size <= SMALL_INPUT and background_workspace.get() is not None:
        while await _LOOP_TURNS.run(partial(_drain_slice, rest, drained)):
            pass
        return drained
    while await offload(size, _drain_slice, rest, drained, seconds):  # noqa: ASYNC110
        await asyncio.sleep(0)
    return drained


def _drain_slice(results: Iterator[_T], drained: list[_T], seconds: float) -> bool:
    """Returns whether any may be left."""
    ends_at = time.monotonic() + seconds
    for result in results:
        drained.append(result)
        if time.monotonic() > ends_at:
            return True
    return False
