"""Lets a caller stop a request at the last moment, since one call may send several of them."""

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
    """Inside, `check` runs before each request to a provider, and raises to stop it."""
    token = _check.set(partial(check, *arguments))
    try:
        yield
    finally:
        _check.reset(token)


async def run_request_guard() -> None:
    """Call it just before a request is sent, after any wait."""
    if check := _check.get():
        await check()
