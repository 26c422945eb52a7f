"""Stores a summary."""

from dataclasses import asdict

from peerage.v1.events_pb2 import Event
from peerage_deriver.sessions.threads import Thread
from peerage_deriver.summaries.material import Digest
from peerage_models.tokens import count_tokens
from peerage_store.ledgers.events import emit
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "summaries")


async def store(tx: Connection, thread: Thread, digest: Digest) -> None:
    workspace = await thread.inputs.lock(tx)
    await SQL.store.run(
        tx,
        **asdict(digest) | {"witnesses": sorted(digest.witnesses or ())},
        session=thread.key,
        workspace=workspace.key,
        token_count=count_tokens(digest.content),
    )
    written = Event(type="summary.written", workspace_id=workspace.name, session_id=thread.name)
    await emit(tx, workspace.key, [written])
