"""Repeats an action at an interval for as long as a service runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeAlias

from peerage_runtime.rpc.errors import public_error

log = logging.getLogger(__name__)

Loop: TypeAlias = Callable[[], Awaitable[None]]


def every(seconds: float, action: Callable[[], Awaitable[object]]) -> Loop:
    return partial(_repeat, seconds, action)


async def _repeat(seconds: float, action: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await action()
        except Exception as problem:
            log.warning(
                "%s failed: %s",
                getattr(action, "__name__", "A periodic action"),
                public_error(problem),
            )
        await asyncio.sleep(seconds)
