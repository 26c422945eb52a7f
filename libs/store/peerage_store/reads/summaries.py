"""Reads a session's latest summaries."""

from datetime import datetime

from peerage.v1.summaries_pb2 import Summary
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Clause, Executor, Statements

SQL = Statements(__package__, "summaries")


async def latest_summaries(
    db: Executor,
    workspace: Workspace,
    session: int,
    *,
    witness: int | None = None,
    as_of: datetime | None = None,
) -> tuple[Summary | None, Summary | None]:
    """Returns the latest short summary and the latest long one."""
    rows = await SQL.latest.rows(
        db,
        session=session,
        witness=witness,
        as_of=as_of,
        intact=SQL.not_being_erased.clause() if workspace.erasing else Clause(),
    )
    found = {row["long"]: Summary(**row) for row in rows}
    return found.get(False), found.get(True)
