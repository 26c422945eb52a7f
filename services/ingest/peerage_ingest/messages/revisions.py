"""Adds messages to a session and retires others, in one transaction.

To retire a message is to erase it without barring its words: all that came of it goes, what it had
replaced comes back, and the same words may be stored again.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from peerage_domain.errors import Unavailable
from peerage_ingest.erasure.tombstones import AlreadyGone, Target, lay_tombstone
from peerage_ingest.messages.append import StaleView, insert
from peerage_ingest.messages.batch import Draft
from peerage_ingest.messages.session_cache import SessionView, lock_view
from peerage_runtime.rpc.actor import current_actor
from peerage_store.database import transaction
from peerage_store.erasure.lock import exclude_writers
from peerage_store.ledgers.request_ids import KeyedRequest
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "revisions")

ATTEMPTS = 6

_T = TypeVar("_T")


class _MustExclude(Exception):
    """An erasure's lock comes before a session's, or the two would deadlock with a clone."""

    def __init__(self, workspace: int) -> None:
        self.workspace = workspace


@dataclass(frozen=True, slots=True)
class Revision:
    """One attempt. Its work is started over if it is outdated, so it must read its inputs anew."""

    tx: Connection
    # The workspace whose erasure lock is held. Most revisions retire nothing, and need none.
    excluded: int | None

    async def lock(self, workspace: str, session: str, authors: Collection[str]) -> SessionView:
        return await lock_view(self.tx, workspace, session, authors)

    async def forgotten(self, sessions: list[int], texts: Sequence[str]) -> set[str]:
        """Those of the texts that were forgotten in one of these sessions."""
        places = await SQL.forgotten.column(self.tx, sessions=sessions, texts=texts)
        return {texts[place - 1] for place in places}

    def will_retire(self, view: SessionView, messages: Collection[int]) -> None:
        """Call it before costly work, which would otherwise be done twice."""
        if messages and self.excluded != view.workspace.key:
            raise _MustExclude(view.workspace.key)

    async def apply(self, view: SessionView, added: list[Draft], retired: list[int]) -> str:
        """Returns the erasure's id, if there is one."""
        self.will_retire(view, retired)
        if added:
            await insert(self.tx, view, added, KeyedRequest(view.workspace.key, "", b""), [])
        if not retired:
            return ""
        target = Target(view.workspace, "message", retired)
        erasure = await lay_tombstone(self.tx, target, current_actor(), for_good=False)
        return str(erasure["public_id"])


class Reviser:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher

    async def run(self, work: Callable[[Revision], Awaitable[_T]]) -> _T:
        excluded = None
        for _ in range(ATTEMPTS):
            with suppress(StaleView, AlreadyGone):
                try:
                    return await self._attempt(work, excluded)
                except _MustExclude as needed:
                    excluded = needed.workspace
        raise Unavailable("The workspace's settings keep changing; try again.")

    async def _attempt(self, work: Callable[[Revision], Awaitable[_T]], excluded: int | None) -> _T:
        async with transaction(self._pool) as tx:
            if excluded is not None:
                await exclude_writers(tx, excluded)
            result = await work(Revision(tx, excluded))
        self._wake_dispatcher()
        return result
