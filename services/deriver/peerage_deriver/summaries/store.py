"""The summary of a session, and how it is stored."""

from dataclasses import asdict, dataclass
from datetime import datetime

from peerage_deriver.sessions.snapshot import SessionSnapshot
from peerage_models.tokens import count_tokens
from peerage_store.erasure.inputs import SummaryRead
from peerage_store.ledgers.events import emit
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "summaries")


@dataclass(frozen=True, slots=True)
class Summary:
    """A summary of a session from its start. The default one covers nothing."""

    content: str = ""
    model: str = ""
    long: bool = False
    structured: bool = False
    last_position: int = 0
    last_message_id: str = ""
    last_said_at: datetime | None = None
    # The peers who were present for every input.
    witnesses: frozenset[int] | None = None

    @classmethod
    def read(cls, session: SessionSnapshot, row: Row | None) -> "Summary":
        """Builds a stored summary from its row, and records it as an input of the step."""
        if row is None:
            return cls()
        session.inputs.summaries.add(
            SummaryRead(session.key, row["last_position"], row["created_at"])
        )
        session.inputs.peers.update(row["witnesses"])
        form = row["content"], row["model"], row["long"], row["structured"]
        ending = row["last_position"], row["last_message_id"], row["last_said_at"]
        return cls(*form, *ending, frozenset(row["witnesses"]))


async def store_summary(tx: Connection, session: SessionSnapshot, summary: Summary) -> None:
    workspace = await session.inputs.lock(tx)
    await SQL.store.run(
        tx,
        **asdict(summary) | {"witnesses": sorted(summary.witnesses or ())},
        session=session.key,
        workspace=workspace.key,
        token_count=count_tokens(summary.content),
    )
    await emit(tx, workspace.key, [session.event("summary.written")])
