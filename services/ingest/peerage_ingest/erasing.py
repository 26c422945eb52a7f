"""Serves the calls that erase, and their receipts."""

import asyncio
import time
from collections.abc import Callable

from peerage.v1 import erasure_pb2 as pb
from peerage.v1 import messages_pb2, peers_pb2, sessions_pb2, workspaces_pb2
from peerage_domain.errors import InvalidArgument, NotFound, WorkspaceNotEmpty
from peerage_ingest.messages import find_message
from peerage_ingest.previewing import preview
from peerage_ingest.tombstones import Target, digest_of, lay_tombstone
from peerage_runtime.actor import current_actor
from peerage_runtime.deadline import time_to_work
from peerage_store.catalog import Reach, locate
from peerage_store.database import transaction
from peerage_store.messages import MessageView
from peerage_store.statements import Pool, Row, Statements

SQL = Statements("peerage_ingest", "erasing")

LONGEST_WAIT_SECONDS = 60


class Eraser:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher

    async def Forget(self, request: pb.ForgetRequest) -> pb.ForgetResponse:
        match request.WhichOneof("target"):
            case "message_id":
                target = await self._message(request.workspace_id, request.message_id)
            case "session_id":
                target = await self._session(request.workspace_id, request.session_id)
            case "peer_id":
                target = await self._peer(request.workspace_id, request.peer_id)
            case "whole_workspace" if request.whole_workspace:
                target = await self._workspace(request.workspace_id)
            case _:
                raise InvalidArgument("Name a message, a session, a peer or the whole workspace.")
        if request.dry_run:
            return await preview(self._pool, target)
        return pb.ForgetResponse(erasure=await self._erase(target, for_good=True))

    async def DeleteMessage(
        self, request: messages_pb2.DeleteMessageRequest
    ) -> messages_pb2.DeleteMessageResponse:
        target = await self._message(request.workspace_id, request.message_id, request.session_id)
        return messages_pb2.DeleteMessageResponse(erasure=await self._erase(target, for_good=True))

    async def DeleteSession(
        self, request: sessions_pb2.DeleteSessionRequest
    ) -> sessions_pb2.DeleteSessionResponse:
        target = await self._session(request.workspace_id, request.session_id)
        return sessions_pb2.DeleteSessionResponse(erasure=await self._erase(target))

    async def DeletePeer(
        self, request: peers_pb2.DeletePeerRequest
    ) -> peers_pb2.DeletePeerResponse:
        target = await self._peer(request.workspace_id, request.peer_id)
        return peers_pb2.DeletePeerResponse(erasure=await self._erase(target))

    async def DeleteWorkspace(
        self, request: workspaces_pb2.DeleteWorkspaceRequest
    ) -> workspaces_pb2.DeleteWorkspaceResponse:
        target = await self._workspace(request.workspace_id)
        key = target.workspace.key
        if request.only_if_empty and await SQL.has_sessions.value(self._pool, workspace=key):
            raise WorkspaceNotEmpty("The workspace still has sessions; delete them first.")
        return workspaces_pb2.DeleteWorkspaceResponse(erasure=await self._erase(target))

    async def GetErasure(self, request: pb.GetErasureRequest) -> pb.GetErasureResponse:
        give_up = time.monotonic() + (time_to_work(LONGEST_WAIT_SECONDS) if request.wait else 0)
        digest = digest_of(request.workspace_id)
        pause = 0.02
        while row := await SQL.get.row(self._pool, id=request.erasure_id, digest=digest):
            if row["completed_at"] or time.monotonic() >= give_up:
                return pb.GetErasureResponse(erasure=_erasure_from(row))
            # Ever less often, so that many waiters do not crowd writes out of the pool.
            await asyncio.sleep(pause := min(pause * 1.3, 0.5))
        raise NotFound("erasure", request.erasure_id)

    async def _erase(self, target: Target, *, for_good: bool = False) -> pb.Erasure:
        async with transaction(self._pool) as tx:
            row = await lay_tombstone(tx, target, current_actor(), for_good=for_good)
        self._wake_dispatcher()
        return _erasure_from(row)

    async def _message(self, workspace: str, message: str, session: str = "") -> Target:
        place = await locate(self._pool, workspace, sessions=[session])
        view = MessageView(Reach(place.workspace), session=place.session_if_named(session))
        row = await find_message(self._pool, view, message)
        return Target(place.workspace, "message", [row["id"]])

    async def _session(self, workspace: str, session: str) -> Target:
        place = await locate(self._pool, workspace, sessions=[session])
        return Target(place.workspace, "session", [place.session(session)])

    async def _peer(self, workspace: str, peer: str) -> Target:
        place = await locate(self._pool, workspace, peers=[peer])
        return Target(place.workspace, "peer", [place.peer(peer)])

    async def _workspace(self, workspace: str) -> Target:
        found = (await locate(self._pool, workspace)).workspace
        return Target(found, "workspace", [found.key])


def _erasure_from(row: Row) -> pb.Erasure:
    return pb.Erasure(
        id=row["public_id"],
        target_kind=row["target_kind"],
        requested_at=row["requested_at"],
        requested_by=row["actor"],
        completed_at=row["completed_at"],
        message_count=row["message_count"],
        conclusion_count=row["conclusion_count"],
        summary_count=row["summary_count"],
    )
