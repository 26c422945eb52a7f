"""Serves GetQueueStatus, WaitForMemory, RetryWork and Reindex."""

from peerage.v1 import queue_pb2 as pb
from peerage_bus.bus import Bus
from peerage_deriver.extraction.trust import doubted_models
from peerage_deriver.queue.set_aside import retry_set_aside
from peerage_deriver.queue.step_downs import StepDownCollector
from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import check_size
from peerage_domain.write_tokens import WriteToken
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_queue.kinds import INDEX_KINDS
from peerage_queue.status import WorkspaceQueue, subjects_by_kind
from peerage_queue.store import rewind
from peerage_runtime.rpc.deadline import time_to_work
from peerage_store import upgrade
from peerage_store.reads.catalog import locate
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "queue")

DEFAULT_WAIT_SECONDS = 60
MAX_WAIT_SECONDS = 3600


class WorkQueue:
    def __init__(self, pool: Pool, bus: Bus, step_downs: StepDownCollector) -> None:
        self._pool = pool
        self._bus = bus
        self._step_downs = step_downs

    async def GetQueueStatus(self, request: pb.GetQueueStatusRequest) -> pb.GetQueueStatusResponse:
        check_size("peer_ids", request.peer_ids, 100)
        resolved = await locate(
            self._pool, request.workspace_id, sessions=[request.session_id], peers=request.peer_ids
        )
        workspace, session = resolved.workspace.key, resolved.session_if_named(request.session_id)
        peers = [resolved.peer(name) for name in request.peer_ids]
        queue = WorkspaceQueue(self._pool, self._bus, workspace, session, peers)
        if request.hurry:
            await queue.hurry()
        status = await queue.status()
        status.doubted_models.extend(await doubted_models(self._pool, workspace))
        status.step_downs.extend(self._step_downs.current())
        status.ungrounded_count = await SQL.ungrounded.value(self._pool, workspace=workspace) or 0
        status.upgrade_unfinished = not await upgrade.is_finished(self._pool)
        return status

    async def WaitForMemory(self, request: pb.WaitForMemoryRequest) -> pb.WaitForMemoryResponse:
        if not 0 <= request.timeout_seconds <= MAX_WAIT_SECONDS:
            raise InvalidArgument(f"timeout_seconds must be from 0 to {MAX_WAIT_SECONDS}.")
        resolved = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
        session, position = resolved.session_if_named(request.session_id), None
        if request.write_token:
            token = WriteToken.decode(request.write_token)
            if session not in (None, token.session):
                raise InvalidArgument("write_token is from another session; pass only one of them.")
            session, position = token
        queue = WorkspaceQueue(self._pool, self._bus, resolved.workspace.key, session)
        if await queue.wait(
            position, time_to_work(request.timeout_seconds or DEFAULT_WAIT_SECONDS)
        ):
            return pb.WaitForMemoryResponse(ready=True)
        return pb.WaitForMemoryResponse(ready=False, failures=await queue.failures())

    async def RetryWork(self, request: pb.RetryWorkRequest) -> pb.RetryWorkResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        check_size("set_aside_ids", request.set_aside_ids, 100)
        released = 0
        if request.all_set_aside or request.set_aside_ids:
            ids = None if request.all_set_aside else list(request.set_aside_ids)
            released = await retry_set_aside(self._pool, workspace, ids)
        retried = await WorkspaceQueue(self._pool, self._bus, workspace.key).retry()
        return pb.RetryWorkResponse(retried_count=retried, released_count=released)

    async def Reindex(self, request: pb.ReindexRequest) -> pb.ReindexResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        indexed = await subjects_by_kind(self._pool, workspace.key, list(INDEX_KINDS))
        for kind, subjects in indexed.items():
            await rewind(self._pool, kind, subjects)
        await nudge_dispatcher(self._bus)
        return pb.ReindexResponse(queued_count=sum(map(len, indexed.values())))
