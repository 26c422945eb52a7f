"""Reads a session's messages for the deriver."""

from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.sessions.echoes import with_own_words
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_domain.configuration import effective
from peerage_domain.roles import effective_role
from peerage_store.erasure.inputs import Inputs
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Executor, Row, Statements

SQL = Statements(__package__, "threads")


@dataclass(frozen=True, slots=True)
class Thread:
    """A session as it stood before its messages were read."""

    inputs: Inputs
    key: int
    name: str
    stored_configuration: str
    last_position: int

    @classmethod
    async def load(cls, db: Executor, session: int) -> "Thread | None":
        row = await SQL.thread.row(db, session=session)
        if row is None:
            return None
        own = row["session_name"], row["session_configuration"], row["last_position"]
        return cls(Inputs(Workspace.from_row(row), sessions={session}), session, *own)

    @property
    def workspace(self) -> Workspace:
        return self.inputs.workspace

    def note_inputs(self, turns: list[Turn]) -> None:
        self.inputs.messages.update(turn.public_id for turn in turns)
        self.inputs.peers.update(peer for turn in turns for peer in (turn.author, *turn.witnesses))

    def configuration(self, turn: Turn | None = None) -> Configuration:
        own = turn.configuration if turn else "{}"
        return effective(self.workspace.stored_configuration, self.stored_configuration, own)

    async def turns(self, db: Executor, *, after: int, through: int, limit: int) -> list[Turn]:
        rows = await SQL.turns.rows(db, session=self.key, after=after, through=through, limit=limit)
        return await with_own_words(db, self.workspace, [self._turn_from(row) for row in rows])

    def _turn_from(self, row: Row) -> Turn:
        return Turn(
            key=row["id"],
            public_id=row["public_id"],
            session=self.key,
            position=row["position"],
            author=row["peer_id"],
            author_name=row["peer_name"],
            content=row["content"],
            token_count=row["token_count"],
            said_at=row["created_at"].astimezone(self._zone_of(row)),
            witnesses=tuple(row["witnesses"]),
            audience=tuple(row["audience"]),
            configuration=row["configuration"],
            role=effective_role(row["peer_name"], row["role"]),
            display_name=row["display_name"],
            kind=MessageKind(row["kind"]),
            from_document=row["from_document"],
        )

    def _zone_of(self, row: Row) -> tzinfo:
        if row["utc_offset_minutes"] is not None:
            return timezone(timedelta(minutes=row["utc_offset_minutes"]))
        return ZoneInfo(row["peer_time_zone"] or self.configuration().time_zone)
