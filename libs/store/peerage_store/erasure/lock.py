"""The per-workspace lock that keeps an erasure and the storing of results from overlapping."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from peerage_domain.errors import Unavailable
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "lock")

ATTEMPTS = 5

_T = TypeVar("_T")


class Outdated(Exception):
    """One of the inputs was erased or changed since it was read. Read them again and start over."""


async def retry_after_erasure(attempt: Callable[[], Awaitable[_T]]) -> _T:
    """Runs `attempt` again if an erasure outdates it. It must read its inputs each time."""
    for _ in range(ATTEMPTS):
        with suppress(Outdated):
            return await attempt()
    raise Unavailable("Erasures keep changing this workspace; try again.")


async def exclude_writers(tx: Connection, workspace: int) -> None:
    """Waits for results that are being stored, and holds back new ones. Hold it briefly."""
    await SQL.exclude.run(tx, workspace=workspace)


async def join_writers(tx: Connection, workspace: int) -> None:
    """Takes the lock in shared mode, as writers and purges do. It waits for `exclude_writers`."""
    await SQL.share.run(tx, workspace=workspace)
