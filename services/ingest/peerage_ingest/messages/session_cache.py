"""Caches a session's settings and members, so that most writes take one statement."""

from collections import OrderedDict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from peerage.v1.configuration_pb2 import Configuration
from peerage_domain.configuration import effective
from peerage_ingest.messages.audience import Presence
from peerage_ingest.peers.records import kept_names
from peerage_ingest.sessions.locked_session import LockedSession
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "session_cache")

CACHED_SESSIONS = 10_000


class MembersByName(dict[str, Presence]):
    """By name. An alias can be looked up too, but is not listed: each member counts once."""

    def __init__(self, rows: Iterable[Row]) -> None:
        super().__init__()
        self._aliases: dict[str, Presence] = {}
        for name, aliases, *settings in rows:
            self[name] = Presence(*settings)
            self._aliases.update(dict.fromkeys(aliases, self[name]))

    def __missing__(self, alias: str) -> Presence:
        return self._aliases[alias]

    def include(self, names: Collection[str]) -> bool:
        return all(name in self or name in self._aliases for name in names)


@dataclass(frozen=True, slots=True)
class SessionState:
    """What a write needs to know. The write checks both revisions, and fails if they are stale."""

    workspace: Workspace
    workspace_revision: int
    session: int
    session_revision: int
    stored_configuration: str
    members: MembersByName

    def configuration(self, *message: str) -> Configuration:
        """The effective settings, with a message's own on top if they are given."""
        return effective(self.workspace.stored_configuration, self.stored_configuration, *message)


class SessionCache:
    def __init__(self) -> None:
        self._states: OrderedDict[tuple[str, str], SessionState] = OrderedDict()

    def cached(self, workspace: str, session: str, authors: Collection[str]) -> SessionState | None:
        """Returns None if an author is an alias, because the reply must show the kept name."""
        state = self._states.get((workspace, session))
        return state if state and all(author in state.members for author in authors) else None

    def remember(self, workspace: str, session: str, state: SessionState) -> None:
        """Call it only after the transaction that read the state has committed."""
        self._states[workspace, session] = state
        self._states.move_to_end((workspace, session))
        if len(self._states) > CACHED_SESSIONS:
            self._states.popitem(last=False)


async def lock_session_state(
    tx: Connection, workspace: str, session: str, authors: Collection[str]
) -> SessionState:
    """Locks the session. It is created if missing, and the authors join it."""
    key = await SQL.lock.value(tx, workspace=workspace, session=session)
    state = await _load(tx, key) if key else None
    while not (state and state.members.include(authors)):  # An author may be erased meanwhile.
        locked = await LockedSession.lock(tx, workspace, session)
        await locked.readmit(await kept_names(tx, locked.workspace, authors))
        state = await _load(tx, locked.session)
    return state


async def fence_appends(tx: Connection, sessions: list[int]) -> None:
    """Waits for running appends, and makes any that hold a cached state start again."""
    await SQL.fence.run(tx, sessions=sessions)


async def _load(tx: Connection, session: int) -> SessionState:
    row = await SQL.load.one(tx, session=session)
    return SessionState(
        workspace=Workspace.from_row(row),
        workspace_revision=row["revision"],
        session=session,
        session_revision=row["session_revision"],
        stored_configuration=row["session_configuration"],
        members=MembersByName(row["members"]),
    )
