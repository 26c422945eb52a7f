"""Chores that a service repeats for as long as it runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeAlias

from peerage_runtime.rpc.errors import explain

log = logging.getLogger(__name__)

Loop: TypeAlias = Callable[[], Awaitable[None]]


def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> Loop:
    return partial(_repeat, seconds, chore)


async def _repeat(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await chore()
        except Exception as problem:
            log.warning("%s failed: %s", getattr(chore, "__name__", "A chore"), explain(problem))
        await asyncio.sleep(seconds)
