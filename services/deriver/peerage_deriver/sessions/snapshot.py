"""Loads a session and its messages for a step of work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone, tzinfo
from itertools import takewhile
from zoneinfo import ZoneInfo

from peerage.v1.configuration_pb2 import Configuration
from peerage.v1.events_pb2 import Event
from peerage_deriver.sessions.memory_files import without_learned_entries
from peerage_deriver.sessions.own_words import blank_open_block, is_continuation
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_domain.configuration import effective
from peerage_domain.roles import effective_role
from peerage_domain.text.markers import is_memory_file
from peerage_queue.store import Subject
from peerage_store.erasure.inputs import Inputs
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Executor, Row, Statements

SQL = Statements(__package__, "snapshot")

MAX_EARLIER_CHUNKS = 100


@dataclass(frozen=True, slots=True)
class SessionSnapshot:
    """A session as it was when the step began, with a record of what the step has read."""

    inputs: Inputs
    key: int
    name: str
    stored_configuration: str
    last_position: int

    @classmethod
    async def load(cls, db: Executor, session: int) -> "SessionSnapshot | None":
        row = await SQL.snapshot.row(db, session=session)
        if row is None:
            return None
        own = row["session_name"], row["session_configuration"], row["last_position"]
        return cls(Inputs(Workspace.from_row(row), sessions={session}), session, *own)

    @property
    def workspace(self) -> Workspace:
        return self.inputs.workspace

    @property
    def subject(self) -> Subject:
        return Subject.of_session(self.workspace.key, self.key)

    @property
    def ignore_patterns(self) -> tuple[str, ...]:
        return tuple(self.configuration().ignore_patterns)

    def event(self, kind: str, ids: Sequence[str] = ()) -> Event:
        return Event(type=kind, workspace_id=self.workspace.name, session_id=self.name, ids=ids)

    def record_inputs(self, turns: list[Turn]) -> None:
        self.inputs.messages.update(turn.public_id for turn in turns)
        self.inputs.peers.update(peer for turn in turns for peer in (turn.author, *turn.witnesses))

    def configuration(self, turn: Turn | None = None) -> Configuration:
        own = turn.configuration if turn else "{}"
        return effective(self.workspace.stored_configuration, self.stored_configuration, own)

    async def turns(self, db: Executor, *, after: int, through: int, limit: int) -> list[Turn]:
        rows = await SQL.turns.rows(db, session=self.key, after=after, through=through, limit=limit)
        return await _with_own_words(db, self.workspace, [self._turn_from(row) for row in rows])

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


async def _with_own_words(db: Executor, workspace: Workspace, turns: list[Turn]) -> list[Turn]:
    """Blanks blocks left open by earlier chunks, and memory file entries already learned."""
    result: list[Turn] = []
    # For each author, the last chunk or message, and the block that was open before it.
    last: dict[int, tuple[str, str]] = {}
    for turn in turns:
        if turn.kind is not MessageKind.TEXT:
            result.append(turn)
            continue
        content, opening = turn.content, ""
        if is_continuation(content):
            known = last.get(turn.author)
            opening = blank_open_block(*known)[1] if known else await _left_open(db, turn)
            turn = replace(turn, content=blank_open_block(opening, content)[0])
        last[turn.author] = opening, content
        if is_memory_file(content):
            turn = await without_learned_entries(db, workspace, turn)
        result.append(turn)
    return result


async def _left_open(db: Executor, turn: Turn) -> str:
    rows = await SQL.earlier_chunks.rows(
        db,
        session=turn.session,
        author=turn.author,
        position=turn.position,
        limit=MAX_EARLIER_CHUNKS,
    )
    earlier = [row["content"] for row in rows]
    opening = ""
    for chunk in reversed(earlier[: len(list(takewhile(is_continuation, earlier))) + 1]):
        opening = blank_open_block(opening, chunk)[1]
    return opening
