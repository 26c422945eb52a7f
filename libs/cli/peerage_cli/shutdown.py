"""Stops a server in order, on a signal or when one of its background loops ends."""

import asyncio
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from peerage_runtime.periodic import Loop


def cancel_on_signals() -> None:
    """Ctrl-C or SIGTERM unwinds the current task, once, so that all is closed in order."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task is not None
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, lambda: task.cancelling() or task.cancel())


@asynccontextmanager
async def running_loops(loops: Sequence[Loop]) -> AsyncIterator[None]:
    """Runs the loops. One that ends stops the process, which is better than work left undone."""
    owner = asyncio.current_task()
    assert owner is not None
    tasks = [asyncio.ensure_future(loop()) for loop in loops]
    for task in tasks:
        task.add_done_callback(
            lambda done: done.cancelled() or owner.cancelling() or owner.cancel()
        )
    try:
        yield
    finally:
        # Asked again and again, because a library's timeout can swallow a cancellation.
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=3)
        for task in tasks:
            if not task.cancelled():
                task.result()
