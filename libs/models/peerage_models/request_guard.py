"""Runs a check before each request to a provider, so that erased text is never sent."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeAlias, TypeVarTuple

Check: TypeAlias = Callable[[], Awaitable[None]]
_Ts = TypeVarTuple("_Ts")

_check: ContextVar[Check | None] = ContextVar("check", default=None)


@contextmanager
def guard_requests(check: Callable[[*_Ts], Awaitable[None]], *arguments: *_Ts) -> Iterator[None]:
    """Within this block, `check` runs before each request, and raises to stop it."""
    token = _check.set(partial(check, *arguments))
    try:
        yield
    finally:
        _check.reset(token)


async def run_request_guard() -> None:
    """Call it just before a request is sent, after any wait."""
    if check := _check.get():
        await check()
