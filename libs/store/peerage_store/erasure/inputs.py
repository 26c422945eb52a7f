"""Tracks what a piece of work has read, so that an erasure stops only the work it affects."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from peerage_store.erasure.lock import Outdated, join_writers
from peerage_store.reads.catalog import ResolvedNames, Workspace
from peerage_store.statements import Connection, Executor, Statements

SQL = Statements(__package__, "inputs")


class SummaryRead(NamedTuple):
    session: int
    last_position: int
    created_at: datetime


@dataclass(slots=True)
class Inputs:
    """The rows that a piece of work has read. Read `workspace` first. The sets only grow."""

    workspace: Workspace
    sessions: set[int] = field(default_factory=set)
    peers: set[int] = field(default_factory=set)
    # Public ids.
    messages: set[str] = field(default_factory=set)
    summaries: set[SummaryRead] = field(default_factory=set)
    _beliefs: set[str] = field(default_factory=set, init=False)
    # The derivations of assertions. An erasure may delete those that are corrections.
    _assertions: set[int] = field(default_factory=set, init=False)
    # A belief was deleted before its sources were looked up, so any erasure may have affected it.
    _untraced: bool = field(default=False, init=False)
    _first_epoch: int = field(init=False)
    _last_confirmed: tuple[int, ...] = field(default=(), init=False)

    def __post_init__(self) -> None:
        self._first_epoch = self.workspace.erasure_epoch

    @classmethod
    def of(cls, resolved: ResolvedNames) -> "Inputs":
        return cls(
            resolved.workspace, set(resolved.sessions.values()), set(resolved.peers.values())
        )

    async def add_beliefs(self, db: Executor, public_ids: Iterable[str]) -> None:
        """Adds the beliefs' sources.

        A belief itself may be deleted for reasons other than erasure.
        """
        if not (new := set(public_ids) - self._beliefs):
            return
        found = await SQL.sources.one(db, beliefs=list(new))
        self.sessions.update(found["sessions"])
        self.peers.update(found["peers"])
        self.messages.update(found["messages"])
        self._assertions.update(found["assertions"])
        self._untraced |= found["beliefs"] < len(new)
        self._beliefs |= new

    async def confirm(self, db: Executor) -> None:
        """Raises Outdated if an input has been erased. Call it just before sending their text out.

        It also refreshes `workspace`, so that later reads hide whatever is being erased.
        """
        now = await SQL.workspace.row(db, workspace=self.workspace.key)
        if now is None:
            raise Outdated
        sets: list[Sized] = [self.sessions, self.peers, self.messages, self.summaries]
        state = (epoch := now["erasure_epoch"], len(self._beliefs), *map(len, sets))
        if epoch != self._first_epoch and state != self._last_confirmed:
            if self._untraced or not await self._are_intact(db):
                raise Outdated
            self._last_confirmed = state
        self.workspace = replace(self.workspace, erasure_epoch=epoch, erasing=now["erasing"])

    async def lock(self, tx: Connection) -> Workspace:
        """Takes the shared erasure lock and confirms the inputs. Call it before storing a result.

        An erasure that commits later is safe: its purge waits for the lock, and so finds what this
        transaction wrote.
        """
        await join_writers(tx, self.workspace.key)
        await self.confirm(tx)
        # Merging peers also raises the epoch, and nothing may be stored under the merged-away peer.
        changed = self.workspace.erasure_epoch != self._first_epoch
        if changed and await SQL.any_merged.value(tx, peers=list(self.peers)):
            raise Outdated
        return self.workspace

    async def _are_intact(self, db: Executor) -> bool:
        summaries = list(self.summaries)
        return bool(
            await SQL.intact.value(
                db,
                workspace=self.workspace.key,
                assertions=list(self._assertions),
                sessions=list(self.sessions),
                peers=list(self.peers),
                messages=list(self.messages),
                summarized=[summary.session for summary in summaries],
                positions=[summary.last_position for summary in summaries],
                times=[summary.created_at for summary in summaries],
            )
        )
