"""Reads what the observers of one peer hold, for reconciling and dreaming."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from peerage_deriver.reconciliation.rules import Belief
from peerage_domain.memory import Level, Origin
from peerage_store.beliefs import BeliefView
from peerage_store.catalog import Reach, Workspace, workspace_by_key
from peerage_store.statements import Executor, Row, Statements
from peerage_store.work import Subject

SQL = Statements("peerage_deriver", "beliefs")


@dataclass(frozen=True, slots=True)
class Observed:
    """A peer, and its workspace as it stood before any belief was read."""

    workspace: Workspace
    key: int
    name: str

    @classmethod
    async def load(cls, db: Executor, peer: int) -> "Observed | None":
        row = await SQL.peer.row(db, peer=peer)
        workspace = await workspace_by_key(db, row["workspace_id"]) if row else None
        return cls(workspace, peer, row["name"]) if row and workspace else None

    @property
    def subject(self) -> Subject:
        return Subject.of_peer(self.workspace.key, self.key)

    def view(self, observer: int | None = None, *, history: bool = False) -> BeliefView:
        return BeliefView(Reach(self.workspace), observer, self.key, history=history)

    async def heads(
        self, db: Executor, conclusions: Iterable[int], *, history: bool = True
    ) -> defaultdict[int, dict[int, Belief]]:
        """For each conclusion, by observer: the belief that holds it or stands for it."""
        listing = self.view(history=history).listing()
        asked = SQL.heads.clause(conclusions=list(set(conclusions)), listing=listing)
        found: defaultdict[int, dict[int, Belief]] = defaultdict(dict)
        for row in await SQL.described.rows(db, beliefs=asked):
            if not row["unread"]:
                found[row["asked_id"]][row["observer_id"]] = _belief_from(row)
        return found


async def conclusion_of(db: Executor, belief: int) -> int:
    conclusion: int = await SQL.conclusion_of.value(db, belief=belief)
    return conclusion


def _belief_from(row: Row) -> Belief:
    return Belief(
        key=row["id"],
        conclusion=row["conclusion_id"],
        observer=row["observer_id"],
        content=row["content"],
        level=Level(row["level"]),
        origin=Origin(row["origin"]),
        first_said=row["valid_from"],
        last_said=row["last_said_at"],
        telling=row["telling"],
        sessions=tuple(row["sessions"]),
        pinned=row["pinned"],
        event_date=row["event_date"],
        expires_at=row["expires_at"],
        replaced_by=row["replaced_by"],
        replaced_at=row["replaced_at"],
    )
