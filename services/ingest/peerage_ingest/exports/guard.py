"""Stops an export once something in its snapshot has been erased."""

from peerage_domain.errors import Unavailable
from peerage_store.erasure.inputs import Inputs
from peerage_store.erasure.lock import Outdated
from peerage_store.reads.catalog import Workspace, workspace_by_key
from peerage_store.statements import Clause, Connection, Executor, Pool, Statements

SQL = Statements(__package__, "export")


def export_selection(workspace: Workspace, peer: int | None) -> dict[str, Clause]:
    """The subqueries for what an export covers. They also bind `$workspace` and `$peer`."""
    values = {"workspace": workspace.key, "peer": peer}
    sessions = SQL.exported_sessions.clause(**values)
    beliefs = SQL.exported_beliefs.clause(**values)
    peers = SQL.exported_peers.clause(sessions=sessions, beliefs=beliefs)
    return {"sessions": sessions, "beliefs": beliefs, "peers": peers}


class ExportGuard:
    """Lists the snapshot's contents only once an erasure occurs, since few exports meet one."""

    def __init__(
        self, pool: Pool, snapshot: Connection, workspace: Workspace, peer: int | None
    ) -> None:
        self._pool = pool
        self._snapshot = snapshot
        self._workspace = workspace
        self._peer = peer
        self._epoch = workspace.erasure_epoch
        self._inputs: Inputs | None = None
        # There may be millions of messages, so they are counted, up to each session's last
        # position.
        self._ends: dict[int, int] = {}
        self._message_count = 0

    async def confirm(self) -> None:
        now = await workspace_by_key(self._pool, self._workspace.key)
        if now is None or (now.erasure_epoch != self._epoch and not await self._is_intact()):
            raise Unavailable("Something in the export has just been erased; export it again.")
        self._epoch = now.erasure_epoch

    async def _is_intact(self) -> bool:
        self._inputs = self._inputs or await self._list_contents()
        try:
            await self._inputs.confirm(self._pool)
        except Outdated:
            return False
        return await self._count_messages(self._pool) == self._message_count

    async def _list_contents(self) -> Inputs:
        held = await SQL.contents.one(
            self._snapshot, **export_selection(self._workspace, self._peer)
        )
        self._ends = dict(held["sessions"])
        self._message_count = await self._count_messages(self._snapshot)
        inputs = Inputs(self._workspace, set(self._ends), set(held["peers"]))
        await inputs.add_beliefs(self._snapshot, held["beliefs"])
        return inputs

    async def _count_messages(self, db: Executor) -> int:
        count: int = await SQL.count_messages.value(
            db, sessions=list(self._ends), ends=list(self._ends.values()), peer=self._peer
        )
        return count
