"""A handle on one session."""

from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Any

from peerage.aio.connection import AsyncConnection
from peerage.chat_input import ChatReader, Turn, listed
from peerage.context import Context, room_in
from peerage.errors import PermissionDenied
from peerage.v1 import messages_pb2, sessions_pb2
from peerage.v1.context_pb2 import MessageHit
from peerage.v1.erasure_pb2 import Erasure, ForgetResponse
from peerage.v1.limits_pb2 import RecallLimits
from peerage.v1.messages_pb2 import AddMessagesResponse, Message
from peerage.v1.summaries_pb2 import CompactResponse, GetSummariesResponse
from peerage.values import Json, Ref, id_of, json_text

BATCH = 100


class AsyncSession:
    def __init__(self, connection: AsyncConnection, session_id: str) -> None:
        self._connection = connection
        self.id = session_id
        self._assistants: set[str] = set()

    def __repr__(self) -> str:
        return f"AsyncSession({self.id!r})"

    async def ensure(
        self,
        *,
        metadata: Json | None = None,
        configuration: Json | None = None,
        scopes: list[str] | None = None,
    ) -> sessions_pb2.Session:
        """Creates the session if it is missing, and replaces what is given."""
        reply: sessions_pb2.EnsureSessionResponse = await self._call(
            "EnsureSession",
            metadata_json=json_text(metadata),
            configuration=configuration,
            scope_ids=scopes,
        )
        return reply.session

    async def get(self) -> sessions_pb2.Session:
        reply: sessions_pb2.GetSessionResponse = await self._call("GetSession")
        return reply.session

    async def add_messages(
        self,
        messages: Turn | Iterable[Turn],
        *,
        user: Ref = "user",
        assistant: Ref = "assistant",
        request_id: str | None = None,
    ) -> AddMessagesResponse:
        """Stores messages in order, creating what is missing. Each batch of 100 is atomic.

        A turn comes from `peer.message`, or is a `{"role", "content"}` message of OpenAI's or
        Anthropic's API. `user` and `assistant` name the peers that have those two roles.
        """
        speaker, helper = id_of(user) or "", id_of(assistant) or ""
        reader = ChatReader(speaker, helper)
        turns = reader.read(listed(messages))
        if reader.heard_assistant:
            await self._mark_assistant(helper)
        total = AddMessagesResponse()
        for start in range(0, len(turns), BATCH):
            reply = await self._call(
                "AddMessages",
                messages=turns[start : start + BATCH],
                request_id=f"{request_id}+{start}" if request_id and start else request_id,
            )
            total.messages.extend(reply.messages)
            total.write_token = reply.write_token
            total.replayed_count += reply.replayed_count
            total.forgotten_count += reply.forgotten_count
        return total

    def messages(
        self, *, where: Json | None = None, newest_first: bool = False
    ) -> AsyncIterator[Message]:
        return self._connection.each(
            "ListMessages",
            session_id=self.id,
            filter_json=json_text(where),
            page={"reverse": newest_first},
        )

    async def context(
        self,
        *,
        tokens: int | None = None,
        about: Ref | None = None,
        observer: Ref | None = None,
        query: str = "",
        summary: bool = True,
        limits: RecallLimits | None = None,
    ) -> Context:
        """Returns the summary and the latest messages, and with `about` that peer's briefing."""
        reply = await self._call(
            "GetContext",
            max_tokens=room_in(tokens),
            observed_id=id_of(about),
            observer_id=id_of(observer),
            selection={"query": query},
            skip_summary=not summary,
            limits=limits,
        )
        return Context(reply, tokens)

    async def search(
        self, query: str, *, limit: int = 10, where: Json | None = None, min_relevance: float = 0
    ) -> list[MessageHit]:
        """Searches this session's messages, by meaning and by keyword."""
        reply = await self._call(
            "SearchMessages",
            query=query,
            limit=limit,
            filter_json=json_text(where),
            min_relevance=min_relevance,
        )
        return list(reply.hits)

    async def summaries(self) -> GetSummariesResponse:
        reply: GetSummariesResponse = await self._call("GetSummaries")
        return reply

    async def compact(self, *, keep: int = 0) -> CompactResponse:
        """Summarizes all but the newest `keep` messages now. No message is removed."""
        reply: CompactResponse = await self._call("Compact", keep_messages=keep)
        return reply

    async def add_peers(
        self, *peers: Ref, observe_me: bool | None = None, observe_others: bool | None = None
    ) -> None:
        """A current member keeps its settings."""
        part = {"observe_me": observe_me, "observe_others": observe_others}
        await self._call("ChangeMembers", join={id_of(peer): part for peer in peers})

    async def remove_peers(self, *peers: Ref) -> None:
        await self._call("ChangeMembers", leave=[id_of(peer) for peer in peers])

    def members(self) -> AsyncIterator[sessions_pb2.Member]:
        return self._connection.each("ListMembers", session_id=self.id)

    async def clone(self, *, through: Ref | None = None) -> "AsyncSession":
        reply = await self._call("CloneSession", through_message_id=id_of(through))
        return AsyncSession(self._connection, reply.session.id)

    async def wait_for_memory(self, *, timeout: float = 60) -> bool:
        """Waits until Peerage has learned from this session. Returns False on a timeout."""
        reply = await self._connection.wait(
            "WaitForMemory", timeout, session_id=self.id, timeout_seconds=timeout
        )
        return bool(reply.ready)

    async def forget_message(self, message: Ref) -> Erasure:
        reply: messages_pb2.DeleteMessageResponse = await self._call(
            "DeleteMessage", message_id=id_of(message)
        )
        return reply.erasure

    async def forget(self) -> Erasure:
        """Erases the session and all that was learned from it. No import brings it back."""
        reply: ForgetResponse = await self._call("Forget")
        return reply.erasure

    async def delete(self) -> Erasure:
        """Like `forget`, but its clones stay and its messages may be written again."""
        reply: sessions_pb2.DeleteSessionResponse = await self._call("DeleteSession")
        return reply.erasure

    async def _mark_assistant(self, peer: str) -> None:
        if peer not in self._assistants:
            with suppress(PermissionDenied):  # A session's key may write turns, but not peers.
                await self._connection.call(
                    "EnsurePeer",
                    peer_id=peer,
                    role="PEER_ROLE_ASSISTANT",
                    keep_existing_profile=True,
                )
            self._assistants.add(peer)

    async def _call(self, name: str, /, **fields: object) -> Any:
        return await self._connection.call(name, session_id=self.id, **fields)
