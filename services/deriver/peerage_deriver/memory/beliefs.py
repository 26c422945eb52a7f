"""Reads the beliefs about one peer, for extraction, reconciliation and dreams."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_domain.memory import Ending, Kind, Level, Origin
from peerage_queue.store import Subject
from peerage_store.erasure.inputs import Inputs
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.catalog import ReadBounds, Workspace, workspace_by_key
from peerage_store.statements import Executor, Row, Statements

SQL = Statements(__package__, "beliefs")


MAX_STATEMENT_CHARS = 600
NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Belief:
    """A belief that is not merged into another. Its dates include those merged into it."""

    key: int
    public_id: str
    conclusion: int
    observer: int
    content: str
    level: Level
    origin: Origin
    first_said: datetime
    last_said: datetime
    # When its own wording was first said.
    worded_at: datetime
    # The id of its last message, which orders beliefs that were said at the same instant.
    last_source: int = 0
    # The sessions of its first derivation.
    sessions: tuple[int, ...] = ()
    pinned: bool = False
    event_date: date | None = None
    expires_at: datetime | None = None
    replaced_by: int | None = None
    replaced_at: datetime | None = None
    kind: Kind = Kind.FACT
    attribute: str = ""
    ending: Ending | None = None
    from_document: bool = False

    @property
    def is_short(self) -> bool:
        """A longer text is treated as a document, and is never compared with other beliefs."""
        return len(self.content) <= MAX_STATEMENT_CHARS

    @property
    def verbatim(self) -> bool:
        return self.origin is Origin.VERBATIM

    @property
    def protected(self) -> bool:
        """Whether a user has asserted or pinned it, so that no model may replace it."""
        return self.pinned or self.origin is Origin.USER

    @property
    def inferred(self) -> bool:
        return self.level is not Level.EXPLICIT

    @property
    def order(self) -> tuple[datetime, int, int]:
        """Sorts by when it happened, so a past event that is told today still counts as old."""
        happened = datetime.combine(self.event_date, time.max, UTC) if self.event_date else NEVER
        return min(self.last_said, happened), self.last_source, self.conclusion


@dataclass(frozen=True, slots=True)
class ObservedPeer:
    """The peer that a job is about, with a record of what the job has read."""

    inputs: Inputs
    key: int
    name: str

    @classmethod
    async def load(cls, db: Executor, peer: int) -> "ObservedPeer | None":
        row = await SQL.peer.row(db, peer=peer)
        workspace = await workspace_by_key(db, row["workspace_id"]) if row else None
        return (
            cls(Inputs(workspace, peers={peer}), peer, row["name"]) if row and workspace else None
        )

    @property
    def workspace(self) -> Workspace:
        return self.inputs.workspace

    @property
    def subject(self) -> Subject:
        return Subject.of_peer(self.workspace.key, self.key)

    async def record_inputs(self, db: Executor, beliefs: Iterable[Belief]) -> None:
        await self.inputs.add_beliefs(db, (belief.public_id for belief in beliefs))

    def view(self, observer: int | None = None, *, history: bool = False) -> BeliefView:
        return BeliefView(ReadBounds(self.workspace), observer, self.key, history=history)

    async def heads(
        self, db: Executor, conclusions: Iterable[int], *, history: bool = True
    ) -> defaultdict[int, dict[int, Belief]]:
        """For each conclusion and observer: its belief, or the one that it was merged into."""
        listing = self.view(history=history).listing()
        asked = SQL.heads.clause(conclusions=list(set(conclusions)), listing=listing)
        found: defaultdict[int, dict[int, Belief]] = defaultdict(dict)
        for row in await SQL.details.rows(db, beliefs=asked):
            if not row["unread"]:
                found[row["asked_id"]][row["observer_id"]] = _belief_from(row)
        return found

    async def with_attributes(
        self, db: Executor, attributes: Iterable[str], each: int
    ) -> list[int]:
        """The newest conclusions on each of these topics, history included."""
        wanted = list(filter(None, attributes))
        if not wanted:
            return []
        return await SQL.with_attributes.column(db, observed=self.key, attributes=wanted, each=each)

    async def extraction_is_running(self, db: Executor) -> bool:
        """Whether a model is working through sessions that the peer is in."""
        return bool(
            await SQL.extraction_is_running.value(
                db, workspace=self.workspace.key, observed=self.key
            )
        )


def sessions_behind(beliefs: list[Belief], own: Iterable[int] = ()) -> tuple[int, ...]:
    """The sessions that these come from. It is empty if any of them belongs to no session."""
    if not all(belief.sessions for belief in beliefs):
        return ()
    return tuple(sorted({*own, *(session for belief in beliefs for session in belief.sessions)}))


def draft_from_premises(
    observed: int, statement: ConclusionStatement, premises: list[Belief], lenders: list[Belief]
) -> ConclusionDraft:
    inputs = [*premises, *lenders]
    return ConclusionDraft(
        observed=observed,
        statement=statement,
        audience=(premises[0].observer,),
        said_at=max(belief.worded_at for belief in inputs),
        sessions=sessions_behind(inputs),
        premises=tuple(premise.conclusion for premise in premises),
        lenders=tuple(lender.conclusion for lender in lenders),
    )


async def conclusion_of(db: Executor, belief: int) -> int:
    conclusion: int = await SQL.conclusion_of.value(db, belief=belief)
    return conclusion


def _belief_from(row: Row) -> Belief:
    return Belief(
        key=row["id"],
        public_id=row["public_id"],
        conclusion=row["conclusion_id"],
        observer=row["observer_id"],
        content=row["content"],
        level=Level(row["level"]),
        origin=Origin(row["origin"]),
        first_said=row["valid_from"],
        last_said=row["last_said_at"],
        last_source=row["telling"],
        sessions=tuple(row["sessions"]),
        pinned=row["pinned"],
        event_date=row["event_date"],
        expires_at=row["expires_at"],
        replaced_by=row["replaced_by"],
        replaced_at=row["replaced_at"],
        worded_at=row["worded_at"],
        kind=Kind(row["kind"]),
        attribute=row["attribute"],
        ending=row["ending"] and Ending(row["ending"]),
        from_document=row["from_document"],
    )
