"""Runs a function in a process of its own, for work whose cost the input's size does not bound."""

import asyncio
import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar, cast

MAX_MEMORY_BYTES = 1 << 30

# A separate pool, because waiting for a child holds a thread for minutes.
_WAITERS = ThreadPoolExecutor(16, "child")

_R = TypeVar("_R")


class TooCostly(Exception):
    """The child ran out of time or memory."""


async def run_in_child(seconds: float, work: Callable[..., _R], *arguments: object) -> _R:
    """Returns or raises as `work` does. Cancelling it kills the child."""
    given = pickle.dumps((seconds, work, arguments))
    # asyncio's subprocess support would fork the whole server, which stalls it.
    child = subprocess.Popen(  # noqa: ASYNC220
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # A traceback may quote the input.
    )
    try:
        output, _ = await asyncio.shield(
            asyncio.wrap_future(_WAITERS.submit(child.communicate, given))
        )
    finally:
        child.kill()
    if child.returncode in (-signal.SIGALRM, -signal.SIGKILL):
        raise TooCostly
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, __name__)
    outcome = pickle.loads(output)
    if isinstance(outcome, Exception):
        raise TooCostly if isinstance(outcome, MemoryError) else outcome
    return cast(_R, outcome)


def _serve() -> None:
    seconds, work, arguments = pickle.load(sys.stdin.buffer)
    os.nice(5)
    # The child keeps its own deadline, so that it ends even if the server has been killed.
    signal.setitimer(signal.ITIMER_REAL, seconds)
    with suppress(ValueError):  # macOS takes no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    try:
        outcome = work(*arguments)
    except Exception as problem:
        outcome = problem
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
