"""What a write needs to know of its session, cached so that the usual write is one statement."""

from collections import OrderedDict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from peerage_ingest.messages.audience import Presence
from peerage_ingest.peers.servicer import kept_names
from peerage_ingest.sessions.roster import Roster
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "session_cache")

CACHED_SESSIONS = 10_000


class Members(dict[str, Presence]):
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
class SessionView:
    """The write checks both revisions, so a stale view is refused and never used."""

    workspace: Workspace
    workspace_revision: int
    session: int
    session_revision: int
    stored_configuration: str
    members: Members


class SessionViews:
    def __init__(self) -> None:
        self._views: OrderedDict[tuple[str, str], SessionView] = OrderedDict()

    def cached(self, workspace: str, session: str, authors: Collection[str]) -> SessionView | None:
        """None for an author's alias: the reply must show the name that the store has."""
        view = self._views.get((workspace, session))
        return view if view and all(author in view.members for author in authors) else None

    def remember(self, workspace: str, session: str, view: SessionView) -> None:
        """Only after its transaction has committed."""
        self._views[workspace, session] = view
        self._views.move_to_end((workspace, session))
        if len(self._views) > CACHED_SESSIONS:
            self._views.popitem(last=False)


async def lock_view(
    tx: Connection, workspace: str, session: str, authors: Collection[str]
) -> SessionView:
    """Locks the session. It is created if missing, and the authors join it."""
    key = await SQL.lock.value(tx, workspace=workspace, session=session)
    view = await _load(tx, key) if key else None
    while not (view and view.members.include(authors)):  # An author may be erased meanwhile.
        roster = await Roster.lock(tx, workspace, session)
        await roster.readmit(await kept_names(tx, roster.workspace, authors))
        view = await _load(tx, roster.session)
    return view


async def fence_appends(tx: Connection, sessions: list[int]) -> None:
    """Waits for the appends in flight, and has any that began earlier start again."""
    await SQL.fence.run(tx, sessions=sessions)


async def _load(tx: Connection, session: int) -> SessionView:
    row = await SQL.load.one(tx, session=session)
    return SessionView(
        workspace=Workspace.from_row(row),
        workspace_revision=row["revision"],
        session=session,
        session_revision=row["session_revision"],
        stored_configuration=row["session_configuration"],
        members=Members(row["members"]),
    )
