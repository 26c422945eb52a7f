"""Reads beliefs, limited to what the caller may see."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from peerage.v1 import conclusions_pb2 as pb
from peerage_domain.memory import Ending, Importance, Kind, Level, Origin
from peerage_store.reads.catalog import ReadBounds
from peerage_store.statements import Clause, Executor, Row, Statement, Statements

SQL = Statements(__package__, "beliefs")

MAX_SOURCES = 20

_LEVELS = {level: pb.Level.Value(f"LEVEL_{level.name}") for level in Level}
_KINDS = {kind: pb.Kind.Value(f"KIND_{kind.name}") for kind in Kind}
_ORIGINS = {origin: pb.Origin.Value(f"ORIGIN_{origin.name}") for origin in Origin}
_ENDINGS = {ending: pb.Ending.Value(f"ENDING_{ending.name}") for ending in Ending}
_IMPORTANCES = {
    Importance.ORDINARY: pb.IMPORTANCE_ORDINARY,
    Importance.PROFILE: pb.IMPORTANCE_PROFILE,
    Importance.VITAL: pb.IMPORTANCE_VITAL,
}


@dataclass(frozen=True, slots=True)
class BeliefView:
    """The beliefs that one read may return. `history` adds those that are no longer held."""

    bounds: ReadBounds
    observer: int | None = None
    observed: int | None = None
    self_knowledge: bool = False
    history: bool = False
    filter: Clause = field(default_factory=Clause)
    # Select only the columns that ranking and a briefing's lines need. It needs both an `observer`
    # and an `observed`.
    brief: bool = False
    # The time at which expiry is judged, unless `bounds` has an `as_of`. None means now.
    moment: datetime | None = None
    # Return one belief for each conclusion, however many observers hold it.
    grouped: bool = False

    def listing(self) -> Clause:
        return self._rows(self._ownership() & self.state() & self.filter)

    def lookup(self) -> Clause:
        """The same rows, for a statement that picks them by id or by conclusion.

        With statistics that lag, Postgres would read all of the peer's beliefs for each id.
        """
        where = self._ownership() & self.state() & self.filter
        return self._rows(SQL.not_by_index.clause(where=where))

    def unfiltered(self) -> Clause:
        """The beliefs in any state, including merged ones."""
        return self._listing(self._ownership())

    def state(self) -> Clause:
        held = SQL.held.clause(held_at=self.bounds.as_of or self.moment)
        return SQL.unmerged.clause() if self.history else held

    def columns(self) -> Clause:
        return (SQL.brief_columns if self.brief else SQL.all_columns).clause()

    async def by_public_ids(self, db: Executor, ids: list[str]) -> list[Row]:
        """In any state, so that an id keeps working after its belief is merged or replaced."""
        return await SQL.by_public_ids.rows(db, listing=self.unfiltered(), ids=ids)

    async def for_conclusions(self, db: Executor, conclusions: list[int]) -> list[Row]:
        """The beliefs in these conclusions, and those they were merged into, with `asked_id`."""
        return await SQL.for_conclusions.rows(
            db, lookup=self.lookup(), columns=self.columns(), conclusions=conclusions
        )

    async def newest(self, db: Executor, limit: int) -> list[Row]:
        """At most 100 beliefs: the latest notes first, then the latest excerpts."""
        return await self._read(SQL.newest, db, limit=limit)

    async def most_important(self, db: Executor, least: Importance, limit: int) -> list[Row]:
        """At most 100 beliefs that have at least this importance."""
        return await self._read(SQL.most_important, db, least=least, limit=limit)

    async def conclusions(
        self, db: Executor, rows: list[Row], *, sources: bool
    ) -> list[pb.Conclusion]:
        found = {row["id"]: conclusion_from(row) for row in rows}
        if sources and found:
            supports = await SQL.supports.rows(
                db,
                beliefs=list(found),
                sessions=self.bounds.sessions,
                as_of=self.bounds.as_of,
                limit=MAX_SOURCES,
            )
            for support in supports:
                _attach(found[support["belief_id"]], support)
        if self.grouped and found:
            each = replace(self, grouped=False).lookup()
            for belief, holder in await SQL.holders.rows(db, lookup=each, beliefs=list(found)):
                found[belief].holder_ids.append(holder)
        return [found[row["id"]] for row in rows]

    async def _read(self, statement: Statement, db: Executor, **values: object) -> list[Row]:
        return await statement.rows(db, listing=self.listing(), columns=self.columns(), **values)

    def _ownership(self) -> Clause:
        clause = SQL.in_workspace.clause(workspace=self.bounds.workspace.key)
        if self.observer is not None:
            clause &= SQL.held_by.clause(observer=self.observer)
        if self.observed is not None:
            clause &= SQL.about.clause(observed=self.observed)
        if self.self_knowledge:
            clause &= SQL.about_self.clause()
        if self.bounds.workspace.erasing:
            clause &= SQL.not_being_erased.clause()
        return clause

    def _rows(self, where: Clause) -> Clause:
        listing = self._listing(where)
        return SQL.grouped.clause(listing=listing) if self.grouped else listing

    def _listing(self, where: Clause) -> Clause:
        sessions, as_of = self.bounds.sessions, self.bounds.as_of
        if sessions is None and as_of is None:
            return (SQL.pair_listing if self.brief else SQL.listing).clause(where=where)
        return SQL.bounded_listing.clause(where=where, sessions=sessions, as_of=as_of)


def conclusion_from(row: Row) -> pb.Conclusion:
    expiry = None if row["pinned"] else row["expires_at"]
    ends = [end for end in (row["replaced_at"], expiry) if end]
    return pb.Conclusion(
        id=row["public_id"],
        observer_id=row["observer_name"],
        observed_id=row["observed_name"],
        content=row["content"],
        level=_LEVELS[row["level"]],
        kind=_KINDS[row["kind"]],
        origin=_ORIGINS[row["origin"]],
        model=row["model"],
        confidence=round(row["confidence"], 3),
        session_id=row["session_name"],
        times_derived=row["times"],
        learned_at=row["learned_at"],
        valid_from=row["valid_from"],
        last_said_at=row["last_said_at"],
        valid_until=min(ends, default=None),
        replaced_by_id=row["replaced_by_public_id"],
        retracted_at=row["retracted_at"],
        pinned=row["pinned"],
        event_date=row["event_date"] and row["event_date"].isoformat(),
        trace_id=row["trace_id"],
        importance=_IMPORTANCES[row["standing"]],
        attribute=row["attribute"],
        entities=row["entities"],
        project=row["project"],
        cues=row["cues"],
        ending=_ENDINGS.get(row["ending"], pb.ENDING_UNSPECIFIED),
    )


def _attach(conclusion: pb.Conclusion, support: Row) -> None:
    if support["premise_id"]:
        conclusion.premise_ids.append(support["premise_id"])
    else:
        conclusion.sources.append(source_from(support))


def source_from(support: Row) -> pb.Source:
    return pb.Source(
        message_id=support["message_id"],
        session_id=support["session_name"],
        peer_id=support["peer_name"],
        start=support["span_start"],
        end=support["span_end"],
        quote=support["quote"],
        said_at=support["created_at"],
    )
