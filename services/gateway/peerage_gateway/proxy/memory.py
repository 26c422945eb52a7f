"""Stores a proxied turn and fetches its briefing. A slow or failed call never fails the chat."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from datetime import UTC, timedelta
from typing import Any, TypeVar
from urllib.parse import quote

from peerage.v1.context_pb2 import BriefRequest
from peerage.v1.conversations_pb2 import BeginTurnRequest, BeginTurnResponse, FinishTurnRequest
from peerage.v1.peers_pb2 import PEER_ROLE_PERSON, EnsurePeerRequest
from peerage_domain.errors import PeerageError
from peerage_domain.roles import MAX_DISPLAY_NAME_CHARS
from peerage_gateway.proxy.history import ChatHistory, Json, replies_in
from peerage_gateway.proxy.identity import ChatIdentity
from peerage_gateway.stubs import Stubs
from peerage_runtime.offload import offload
from peerage_runtime.rpc.errors import public_error
from peerage_runtime.settings import Settings

log = logging.getLogger(__name__)

STATE_HEADER = "x-peerage-memory"
SESSION_HEADER = "x-peerage-session"
# A write that is slow goes on after the completion has stopped waiting for it.
WRITE_SECONDS = 30
MAX_QUERY_CHARS = 4000

_T = TypeVar("_T")


class MemoryClient:
    def __init__(self, api: Stubs, settings: Settings) -> None:
        self.api = api
        self.wait_seconds = settings.proxy_memory_seconds
        self.max_tokens = settings.proxy_briefing_tokens
        self._writes: set[asyncio.Task[Any]] = set()

    def write(self, what: str, call: Awaitable[_T]) -> asyncio.Task[_T | None]:
        """The task outlives a caller that hangs up. Its result is None if it failed."""
        task = asyncio.create_task(_logging_failure(what, call))
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        return task

    async def drain(self) -> None:
        if self._writes:
            await asyncio.wait(self._writes, timeout=self.wait_seconds)


class ProxiedTurn:
    def __init__(
        self,
        memory: MemoryClient,
        identity: ChatIdentity,
        history: ChatHistory,
        *,
        size: int,
        doubtful: bool,
    ) -> None:
        """`doubtful` means that it may be a chat UI's own request, such as one for a title."""
        self._memory = memory
        self._identity = identity
        self._history = history
        self._size = size
        self._begun = memory.write("store a turn", self._begin(doubtful))
        self.headers = {STATE_HEADER: "slow"}

    async def briefing(self) -> str:
        """Waits until the turn is stored, so that it omits any turn that this one replaces."""
        text = ""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._memory.wait_seconds):
                begun = await asyncio.shield(self._begun)
                if begun and begun.session_id:
                    self.headers[SESSION_HEADER] = quote(begun.session_id, safe=":@")
                briefed = await _logging_failure("brief", self._brief(begun or BeginTurnResponse()))
                failed = begun is None or briefed is None
                self.headers[STATE_HEADER] = "unavailable" if failed else "used"
                text = briefed or ""
        return text

    async def finish(self, message: Json | None) -> None:
        """Await it before the reply ends, so that the client's next request finds it stored."""
        if message is not None:
            storing = self._memory.write("store a reply", self._finish(message))
            if self.headers[STATE_HEADER] == "used":
                await asyncio.wait([storing], timeout=self._memory.wait_seconds)

    async def _begin(self, doubtful: bool) -> BeginTurnResponse:
        identity, history = self._identity, self._history
        if identity.display_name and not (history.earlier or history.since):
            await self._set_display_name()
        return await self._memory.api.conversations.BeginTurn(
            BeginTurnRequest(
                workspace_id=identity.workspace,
                peer_id=identity.peer,
                text=history.said,
                earlier=history.earlier,
                skipped_count=history.skipped,
                conversation_id=identity.conversation,
                named_session_id=identity.session,
                resumed=history.resumed,
                whole_history=identity.resends_history and not history.shortened,
                may_be_aside=doubtful,
            )
        )

    async def _set_display_name(self) -> None:
        """Sets the peer's role and name, unless an operator has already set them."""
        profile = EnsurePeerRequest(
            workspace_id=self._identity.workspace,
            peer_id=self._identity.peer,
            role=PEER_ROLE_PERSON,
            display_name=" ".join(self._identity.display_name.split())[:MAX_DISPLAY_NAME_CHARS],
            keep_existing_profile=True,
        )
        await _logging_failure("name a peer", self._memory.api.peers.EnsurePeer(profile))

    async def _brief(self, begun: BeginTurnResponse) -> str:
        request = BriefRequest(
            workspace_id=self._identity.workspace,
            observed_id=self._identity.peer,
            session_id=begun.session_id,
            project=self._identity.project,
            turn=self._history.said[:MAX_QUERY_CHARS],
            max_tokens=self._memory.max_tokens,
            text_only=True,
        )
        if begun.message_id:
            just_before = begun.began_at.ToDatetime(UTC) - timedelta(microseconds=1)
            request.limits.as_of.FromDatetime(just_before)
        try:
            return str((await self._memory.api.context.Brief(request)).text)
        except PeerageError as refusal:
            if refusal.reason == "PEER_NOT_FOUND":
                return ""
            raise

    async def _finish(self, message: Json) -> None:
        begun = await asyncio.shield(self._begun)
        replies = await offload(self._size, replies_in, [*self._history.since, message])
        if begun and begun.message_id and replies:
            await self._memory.api.conversations.FinishTurn(
                FinishTurnRequest(
                    workspace_id=self._identity.workspace,
                    peer_id=self._identity.peer,
                    named_session_id=self._identity.session,
                    message_id=begun.message_id,
                    began_at=begun.began_at,
                    replies=replies,
                )
            )


async def _logging_failure(what: str, call: Awaitable[_T]) -> _T | None:
    try:
        async with asyncio.timeout(WRITE_SECONDS):
            return await call
    except Exception as problem:
        # Only the reason, since a message may name a peer.
        log.warning("The proxy could not %s: %s", what, public_error(problem).reason)
        return None
