"""What a write needs to know of its session, cached so that the usual write is one statement."""

from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass

from peerage_domain.audience import Presence
from peerage_ingest.roster import Roster
from peerage_store.catalog import Workspace
from peerage_store.statements import Connection, Statements

SQL = Statements("peerage_ingest", "session_views")

CACHED_SESSIONS = 10_000


@dataclass(frozen=True, slots=True)
class SessionView:
    """The write checks both revisions, so a stale view is refused and never used."""

    workspace: Workspace
    workspace_revision: int
    session: int
    session_revision: int
    stored_configuration: str
    members: dict[str, Presence]


class SessionViews:
    def __init__(self) -> None:
        self._views: OrderedDict[tuple[str, str], SessionView] = OrderedDict()

    def cached(self, workspace: str, session: str, authors: Collection[str]) -> SessionView | None:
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
    if view and all(author in view.members for author in authors):
        return view
    roster = await Roster.lock(tx, workspace, session)
    await roster.readmit(authors)
    return await _load(tx, roster.session)


async def _load(tx: Connection, session: int) -> SessionView:
    row = await SQL.load.one(tx, session=session)
    return SessionView(
        workspace=Workspace.from_row(row),
        workspace_revision=row["revision"],
        session=session,
        session_revision=row["session_revision"],
        stored_configuration=row["session_configuration"],
        members={name: Presence(*presence) for name, *presence in row["members"]},
    )
