"""Adds messages to a session and retires others, in one transaction.

Retiring a message erases it but allows the same text to be stored again. What was derived from it
is deleted, and what that had replaced comes back.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from peerage_domain.errors import Unavailable
from peerage_ingest.erasure.tombstones import AlreadyGone, Target, begin_erasure
from peerage_ingest.messages.append import StaleSession, insert
from peerage_ingest.messages.batch import MessageRow
from peerage_ingest.messages.session_cache import SessionState, lock_session_state
from peerage_runtime.rpc.actor import current_actor
from peerage_store.database import transaction
from peerage_store.erasure.lock import exclude_writers
from peerage_store.ledgers.request_ids import KeyedRequest
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "revisions")

ATTEMPTS = 6

_T = TypeVar("_T")


class _NeedsErasureLock(Exception):
    """Restarts the attempt.

    Taking the erasure lock after a session's could deadlock with a clone.
    """

    def __init__(self, workspace: int) -> None:
        self.workspace = workspace


@dataclass(frozen=True, slots=True)
class Revision:
    """One attempt's transaction. It may be retried, so it must read its inputs each time."""

    tx: Connection
    # The workspace whose erasure lock is held. Most revisions retire nothing, and need none.
    locked_workspace: int | None

    async def lock(self, workspace: str, session: str, authors: Collection[str]) -> SessionState:
        return await lock_session_state(self.tx, workspace, session, authors)

    async def erased_texts(self, sessions: list[int], texts: Sequence[str]) -> set[str]:
        """Those of the texts that were erased from one of these sessions."""
        numbers = await SQL.erased_texts.column(self.tx, sessions=sessions, texts=texts)
        return {texts[number - 1] for number in numbers}

    def will_retire(self, state: SessionState, messages: Collection[int]) -> None:
        """Restarts the attempt with the erasure lock if need be. Call it before costly work."""
        if messages and self.locked_workspace != state.workspace.key:
            raise _NeedsErasureLock(state.workspace.key)

    async def apply(self, state: SessionState, added: list[MessageRow], retired: list[int]) -> str:
        """Returns the erasure's id, if there is one."""
        self.will_retire(state, retired)
        if added:
            await insert(self.tx, state, added, KeyedRequest(state.workspace.key, "", b""), [])
        if not retired:
            return ""
        target = Target(state.workspace, "message", retired)
        erasure = await begin_erasure(self.tx, target, current_actor(), for_good=False)
        return str(erasure["public_id"])


class RevisionRunner:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher

    async def run(self, work: Callable[[Revision], Awaitable[_T]]) -> _T:
        locked_workspace = None
        for _ in range(ATTEMPTS):
            with suppress(StaleSession, AlreadyGone):
                try:
                    return await self._attempt(work, locked_workspace)
                except _NeedsErasureLock as needed:
                    locked_workspace = needed.workspace
        raise Unavailable("The workspace's settings keep changing; try again.")

    async def _attempt(
        self, work: Callable[[Revision], Awaitable[_T]], locked_workspace: int | None
    ) -> _T:
        async with transaction(self._pool) as tx:
            if locked_workspace is not None:
                await exclude_writers(tx, locked_workspace)
            result = await work(Revision(tx, locked_workspace))
        self._wake_dispatcher()
        return result
