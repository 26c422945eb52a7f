"""The calls to memory round one completion. None of them may fail it, or hold it up for long."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from datetime import UTC, timedelta
from typing import Any, TypeVar
from urllib.parse import quote

from peerage.v1.context_pb2 import BriefRequest
from peerage.v1.context_pb2_grpc import ContextServiceStub
from peerage.v1.conversations_pb2 import BeginTurnRequest, BeginTurnResponse, FinishTurnRequest
from peerage.v1.conversations_pb2_grpc import ConversationServiceStub
from peerage.v1.peers_pb2 import PEER_ROLE_PERSON, EnsurePeerRequest
from peerage.v1.peers_pb2_grpc import PeerServiceStub
from peerage_domain.errors import PeerageError
from peerage_domain.roles import MAX_DISPLAY_NAME_CHARS
from peerage_gateway.proxy.history import History, Json, replies_in
from peerage_gateway.proxy.identity import Speaker
from peerage_gateway.stubs import AsCaller
from peerage_runtime.offload import offload
from peerage_runtime.rpc.errors import explain
from peerage_runtime.settings import Settings

log = logging.getLogger(__name__)

STATE_HEADER = "x-peerage-memory"
SESSION_HEADER = "x-peerage-session"
# A write that is slow goes on after the completion has stopped waiting for it.
WRITE_SECONDS = 30
MAX_QUERY_CHARS = 4000

_T = TypeVar("_T")


class Memory:
    def __init__(self, caller: AsCaller, settings: Settings) -> None:
        self.conversations = ConversationServiceStub(caller.channel)
        self.context = ContextServiceStub(caller.channel)
        self.peers = PeerServiceStub(caller.channel)
        self.patience = settings.proxy_memory_seconds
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
            await asyncio.wait(self._writes, timeout=self.patience)


class Turn:
    def __init__(
        self, memory: Memory, speaker: Speaker, history: History, *, size: int, doubtful: bool
    ) -> None:
        """`doubtful`: it may be a UI's own request, in words that Peerage does not know."""
        self._memory = memory
        self._speaker = speaker
        self._history = history
        self._size = size
        self._begun = memory.write("store a turn", self._begin(doubtful))
        self.headers = {STATE_HEADER: "slow"}

    async def briefing(self) -> str:
        """It waits for the turn to be stored, or it could tell of one that was just edited away."""
        text = ""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._memory.patience):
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
                await asyncio.wait([storing], timeout=self._memory.patience)

    async def _begin(self, doubtful: bool) -> BeginTurnResponse:
        speaker, history = self._speaker, self._history
        if speaker.display_name and not (history.earlier or history.since):
            await self._introduce()
        return await self._memory.conversations.BeginTurn(
            BeginTurnRequest(
                workspace_id=speaker.workspace,
                peer_id=speaker.peer,
                text=history.said,
                earlier=history.earlier,
                skipped_count=history.skipped,
                conversation_id=speaker.conversation,
                named_session_id=speaker.session,
                resumed=history.resumed,
                whole_history=speaker.resends_history and not history.shortened,
                may_be_aside=doubtful,
            )
        )

    async def _introduce(self) -> None:
        """What an operator has set for the peer stays."""
        profile = EnsurePeerRequest(
            workspace_id=self._speaker.workspace,
            peer_id=self._speaker.peer,
            role=PEER_ROLE_PERSON,
            display_name=" ".join(self._speaker.display_name.split())[:MAX_DISPLAY_NAME_CHARS],
            keep_existing_profile=True,
        )
        await _logging_failure("name a peer", self._memory.peers.EnsurePeer(profile))

    async def _brief(self, begun: BeginTurnResponse) -> str:
        request = BriefRequest(
            workspace_id=self._speaker.workspace,
            observed_id=self._speaker.peer,
            session_id=begun.session_id,
            project=self._speaker.project,
            turn=self._history.said[:MAX_QUERY_CHARS],
            max_tokens=self._memory.max_tokens,
            text_only=True,
        )
        if begun.message_id:
            just_before = begun.began_at.ToDatetime(UTC) - timedelta(microseconds=1)
            request.limits.as_of.FromDatetime(just_before)
        try:
            return str((await self._memory.context.Brief(request)).text)
        except PeerageError as refusal:
            if refusal.reason == "PEER_NOT_FOUND":
                return ""
            raise

    async def _finish(self, message: Json) -> None:
        begun = await asyncio.shield(self._begun)
        replies = await offload(self._size, replies_in, [*self._history.since, message])
        if begun and begun.message_id and replies:
            await self._memory.conversations.FinishTurn(
                FinishTurnRequest(
                    workspace_id=self._speaker.workspace,
                    peer_id=self._speaker.peer,
                    named_session_id=self._speaker.session,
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
        log.warning("The proxy could not %s: %s", what, explain(problem).reason)
        return None
