"""Reads messages, limited to what the caller may see."""

from dataclasses import dataclass, field

from peerage.v1.messages_pb2 import Message, ToolActivity
from peerage_domain.configuration import from_stored
from peerage_store.reads.catalog import ReadBounds
from peerage_store.statements import Clause, Executor, Row, Statements

SQL = Statements(__package__, "messages")


@dataclass(frozen=True, slots=True)
class MessageView:
    """The messages that one read may return."""

    bounds: ReadBounds
    session: int | None = None
    author: int | None = None
    witness: int | None = None
    filter: Clause = field(default_factory=Clause)

    @property
    def needs_rows(self) -> bool:
        """Whether it limits messages by more than session and author, which only rows can show."""
        limited = self.witness is not None or self.bounds.as_of is not None
        return limited or self.filter != Clause() or self.bounds.workspace.erasing

    def where(self) -> Clause:
        clause = SQL.in_workspace.clause(workspace=self.bounds.workspace.key) & self.filter
        for statement, name, value in (
            (SQL.in_session, "session", self.session),
            (SQL.by_author, "author", self.author),
            (SQL.seen_by, "witness", self.witness),
            (SQL.in_sessions, "sessions", self.bounds.sessions),
            (SQL.said_by_then, "as_of", self.bounds.as_of),
        ):
            if value is not None:
                clause &= statement.clause(**{name: value})
        return clause

    def listing(self) -> Clause:
        return SQL.listing.clause(where=self.where())

    async def by_public_ids(self, db: Executor, ids: list[str]) -> list[Row]:
        return await SQL.by_public_ids.rows(db, listing=self.listing(), ids=ids)

    async def at(self, db: Executor, places: list[tuple[int, int]]) -> list[Row]:
        """The visible messages among these (session, position) pairs."""
        sessions, positions = [place[0] for place in places], [place[1] for place in places]
        return await SQL.at.rows(
            db, listing=self.listing(), at_sessions=sessions, at_positions=positions
        )

    async def newest(self, db: Executor, limit: int, *, between: tuple[int, int]) -> list[Row]:
        """Newest first, strictly between two positions."""
        after, before = between
        return await SQL.newest.rows(
            db, listing=self.listing(), after=after, before=before, limit=limit
        )


def message_from(row: Row, workspace: str) -> Message:
    return Message(
        id=row["public_id"],
        workspace_id=workspace,
        session_id=row["session_name"],
        peer_id=row["peer_name"],
        content=row["content"],
        metadata_json=row["metadata"],
        created_at=row["created_at"],
        utc_offset_minutes=row["utc_offset_minutes"],
        position=row["position"],
        token_count=row["token_count"],
        tool=from_stored(ToolActivity, row["tool"]) if row["tool"] else None,
        from_document=row["from_document"],
    )
