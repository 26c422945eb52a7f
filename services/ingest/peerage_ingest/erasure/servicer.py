"""Serves Forget, and the RPCs that delete a message, session, peer or workspace."""

import hashlib
from collections.abc import Callable
from dataclasses import replace

from peerage.v1 import erasure_pb2 as pb
from peerage.v1 import messages_pb2, peers_pb2, sessions_pb2, workspaces_pb2
from peerage_domain.errors import InvalidArgument, NotFound, WorkspaceNotEmpty
from peerage_domain.validation import check_size
from peerage_ingest.erasure.preview import preview
from peerage_ingest.erasure.receipts import receipt_for_request, receipt_of
from peerage_ingest.erasure.tombstones import AlreadyGone, Target, begin_erasure
from peerage_ingest.messages.servicer import find_message
from peerage_runtime.rpc.actor import current_actor
from peerage_store.database import transaction
from peerage_store.reads.catalog import ReadBounds, locate
from peerage_store.reads.messages import MessageView
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "servicer")


class Eraser:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher

    async def Forget(self, request: pb.ForgetRequest) -> pb.ForgetResponse:
        if request.dry_run:
            return await preview(self._pool, await self._target_of(request))
        digest = _request_digest(request)
        if earlier := await self._earlier(request, digest):
            return earlier
        try:
            target = await self._target_of(request)
            erasure = await self._erase(target, for_good=True, request=digest)
        except (NotFound, AlreadyGone):
            # The same request may have been running beside this one.
            if earlier := await self._earlier(request, digest):
                return earlier
            raise
        return pb.ForgetResponse(erasure=erasure)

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

    async def _erase(
        self, target: Target, *, for_good: bool = False, request: bytes | None = None
    ) -> pb.Erasure:
        async with transaction(self._pool) as tx:
            row = await begin_erasure(
                tx, target, current_actor(), for_good=for_good, request=request
            )
            erasure = await receipt_of(tx, target.workspace.name, row["public_id"])
        self._wake_dispatcher()
        return erasure

    async def _earlier(
        self, request: pb.ForgetRequest, digest: bytes | None
    ) -> pb.ForgetResponse | None:
        if digest is None:
            return None
        erasure = await receipt_for_request(self._pool, request.workspace_id, digest)
        return pb.ForgetResponse(erasure=erasure) if erasure else None

    async def _target_of(self, request: pb.ForgetRequest) -> Target:
        match request.WhichOneof("target"):
            case "message_id":
                target = await self._message(request.workspace_id, request.message_id)
            case "session_id":
                target = await self._session(request.workspace_id, request.session_id)
            case "peer_id":
                target = await self._peer(request.workspace_id, request.peer_id)
            case "whole_workspace" if request.whole_workspace:
                return await self._workspace(request.workspace_id)
            case _:
                raise InvalidArgument("Name a message, a session, a peer or the whole workspace.")
        name = (request.session_id or request.peer_id) if request.keep_id else ""
        return replace(target, with_corrections=request.erase_corrections, name=name)

    async def _message(self, workspace: str, message: str, session: str = "") -> Target:
        resolved = await locate(self._pool, workspace, sessions=[session])
        view = MessageView(
            ReadBounds(resolved.workspace), session=resolved.session_if_named(session)
        )
        row = await find_message(self._pool, view, message)
        return Target(resolved.workspace, "message", [row["id"]])

    async def _session(self, workspace: str, session: str) -> Target:
        resolved = await locate(self._pool, workspace, sessions=[session])
        return Target(resolved.workspace, "session", [resolved.session(session)])

    async def _peer(self, workspace: str, peer: str) -> Target:
        resolved = await locate(self._pool, workspace, peers=[peer])
        return Target(resolved.workspace, "peer", [resolved.peer(peer)])

    async def _workspace(self, workspace: str) -> Target:
        found = (await locate(self._pool, workspace)).workspace
        return Target(found, "workspace", [found.key])


def _request_digest(request: pb.ForgetRequest) -> bytes | None:
    check_size("request_id", request.request_id, 256)
    body = request.SerializeToString(deterministic=True)
    return hashlib.sha256(body).digest() if request.request_id else None
