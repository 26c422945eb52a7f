"""Keeps a result that was derived before an erasure from being stored after it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from peerage_domain.errors import Unavailable
from peerage_store.catalog import Workspace
from peerage_store.statements import Connection, Statements

SQL = Statements("peerage_store", "erasure_guard")

ATTEMPTS = 5

_T = TypeVar("_T")


class Outdated(Exception):
    """Something was erased since the inputs were read. Read them again and start over."""


async def confirm_unerased(tx: Connection, workspace: Workspace) -> None:
    """Call it first in the transaction that stores the result; `workspace` predates the inputs.

    An erasure that commits after this check is no danger: its purge waits for the lock, and so
    finds what this transaction wrote.
    """
    await SQL.share.run(tx, workspace=workspace.key)
    if await SQL.epoch.value(tx, workspace=workspace.key) != workspace.erasure_epoch:
        raise Outdated


async def despite_erasures(attempt: Callable[[], Awaitable[_T]]) -> _T:
    """Starts `attempt` over if an erasure gets in first. It must read its inputs anew each time."""
    for _ in range(ATTEMPTS):
        with suppress(Outdated):
            return await attempt()
    raise Unavailable("Erasures keep changing this workspace; try again.")


async def exclude_writers(tx: Connection, workspace: int) -> None:
    """Waits for results that are being stored, and holds back new ones. Hold it briefly."""
    await SQL.exclude.run(tx, workspace=workspace)


async def join_writers(tx: Connection, workspace: int) -> None:
    """For a purge's batches, which run beside other writers but not beside `exclude_writers`."""
    await SQL.share.run(tx, workspace=workspace)
