"""The client for one workspace."""

from collections.abc import AsyncIterator, Sequence
from datetime import date
from typing import Any, Self, Unpack, cast

import grpc

from peerage.aio.answers import AsyncAnswerStream, ChatOptions
from peerage.aio.connection import AsyncConnection
from peerage.aio.peer import AsyncPeer
from peerage.aio.session import AsyncSession
from peerage.calls import Target
from peerage.v1 import conclusions_pb2, erasure_pb2, peers_pb2, sessions_pb2, workspaces_pb2
from peerage.v1.conclusions_pb2 import Conclusion
from peerage.v1.context_pb2 import MessageHit
from peerage.v1.control_pb2 import (
    CorrectConclusionResponse,
    ExplainResponse,
    Explanation,
    PinConclusionResponse,
)
from peerage.v1.dialectic_pb2 import Answer
from peerage.v1.events_pb2 import Event
from peerage.v1.limits_pb2 import RecallLimits
from peerage.v1.messages_pb2 import AddMessagesResponse
from peerage.v1.queue_pb2 import GetQueueStatusResponse, RetryWorkResponse
from peerage.v1.usage_pb2 import GetUsageResponse
from peerage.values import Json, Ref, id_of, json_text


class AsyncClient:
    """A client for one workspace.

    `url`, `api_key` and `workspace` default to PEERAGE_URL, PEERAGE_API_KEY and PEERAGE_WORKSPACE.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        workspace: str | None = None,
        timeout: float | None = 300,
        retries: int = 4,
    ) -> None:
        target = Target.resolve(url, api_key, workspace, timeout, retries)
        self._connection = AsyncConnection(target)
        self.address = target.address
        self.workspace = target.workspace

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connection.close()

    def peer(self, peer_id: str) -> AsyncPeer:
        """Returns a handle without making a call. The first write creates the peer."""
        return AsyncPeer(self._connection, peer_id)

    def session(self, session_id: str) -> AsyncSession:
        """Returns a handle without making a call. The first write creates the session."""
        return AsyncSession(self._connection, session_id)

    def peers(self, *, where: Json | None = None) -> AsyncIterator[peers_pb2.Peer]:
        return self.each("ListPeers", filter_json=json_text(where))

    def sessions(self, *, where: Json | None = None) -> AsyncIterator[sessions_pb2.Session]:
        return self.each("ListSessions", filter_json=json_text(where))

    async def configure(
        self, *, metadata: Json | None = None, configuration: Json | None = None
    ) -> workspaces_pb2.Workspace:
        """Creates the workspace if it is missing, and replaces what is given."""
        reply: workspaces_pb2.UpdateWorkspaceResponse = await self.call(
            "UpdateWorkspace", metadata_json=json_text(metadata), configuration=configuration
        )
        return reply.workspace

    async def chat(self, query: str, **options: Unpack[ChatOptions]) -> Answer:
        """Answers from the whole workspace, with citations."""
        return await self.chat_stream(query, **options).answer()

    def chat_stream(self, query: str, **options: Unpack[ChatOptions]) -> AsyncAnswerStream:
        return AsyncAnswerStream(self._connection, query, None, options)

    async def search(
        self,
        query: str,
        *,
        limit: int = 10,
        where: Json | None = None,
        limits: RecallLimits | None = None,
        min_relevance: float = 0,
    ) -> list[MessageHit]:
        """Searches the workspace's messages, by meaning and by keyword."""
        reply = await self.call(
            "SearchMessages",
            query=query,
            limit=limit,
            filter_json=json_text(where),
            limits=limits,
            min_relevance=min_relevance,
        )
        return list(reply.hits)

    async def conclusion(self, conclusion: Ref) -> Conclusion:
        reply: conclusions_pb2.GetConclusionResponse = await self.call(
            "GetConclusion", conclusion_id=id_of(conclusion)
        )
        return reply.conclusion

    async def explain(self, conclusion: Ref) -> Explanation:
        """Returns a conclusion's sources and premises, down to the exact words, and its history."""
        reply: ExplainResponse = await self.call("Explain", conclusion_id=id_of(conclusion))
        return reply.explanation

    async def correct(
        self, conclusion: Ref, content: str, *, every_observer: bool = False
    ) -> Conclusion:
        """Retracts a conclusion, and returns the one with your wording that takes its place."""
        reply: CorrectConclusionResponse = await self.call(
            "CorrectConclusion",
            conclusion_id=id_of(conclusion),
            content=content,
            every_observer=every_observer,
        )
        return reply.conclusion

    async def pin(
        self, conclusion: Ref, *, pinned: bool = True, every_observer: bool = False
    ) -> Conclusion:
        """Keeps a conclusion from being merged, replaced or expired."""
        reply: PinConclusionResponse = await self.call(
            "PinConclusion",
            conclusion_id=id_of(conclusion),
            unpin=not pinned,
            every_observer=every_observer,
        )
        return reply.conclusion

    async def retract(self, conclusion: Ref, *, every_observer: bool = False) -> Conclusion:
        """Takes a conclusion out of memory. The messages behind it stay."""
        reply: conclusions_pb2.RetractConclusionResponse = await self.call(
            "RetractConclusion", conclusion_id=id_of(conclusion), every_observer=every_observer
        )
        return reply.conclusion

    async def receipt(self, erasure: Ref) -> erasure_pb2.Erasure:
        """Waits until an erasure is complete, and returns its receipt."""
        while True:
            reply: erasure_pb2.GetErasureResponse = await self._connection.wait(
                "GetErasure", 60, erasure_id=id_of(erasure), wait=True
            )
            if reply.erasure.HasField("completed_at"):
                return reply.erasure

    async def wait_for_memory(
        self, written: AddMessagesResponse | None = None, *, timeout: float = 60
    ) -> bool:
        """Waits until Peerage has learned from `written`, or from every write so far.

        Returns False if that takes longer than `timeout` seconds.
        """
        reply = await self._connection.wait(
            "WaitForMemory",
            timeout,
            write_token=written.write_token if written else None,
            # A session's key may wait only on a call that names its session.
            session_id=written.messages[0].session_id if written and written.messages else None,
            timeout_seconds=timeout,
        )
        return bool(reply.ready)

    async def queue_status(self) -> GetQueueStatusResponse:
        reply: GetQueueStatusResponse = await self.call("GetQueueStatus")
        return reply

    async def retry_work(self, *ids: str, all_set_aside: bool = False) -> RetryWorkResponse:
        """Tries failing work again now, and the set-aside messages or conclusions named."""
        reply: RetryWorkResponse = await self.call(
            "RetryWork", set_aside_ids=ids, all_set_aside=all_set_aside
        )
        return reply

    async def usage(
        self,
        *,
        first_day: date | None = None,
        last_day: date | None = None,
        peer: Ref | None = None,
        by: Sequence[str] = (),
    ) -> GetUsageResponse:
        """Model calls, tokens and cost. `by` is any of "day", "peer", "task" and "model"."""
        reply: GetUsageResponse = await self.call(
            "GetUsage",
            first_day=first_day and f"{first_day:%Y-%m-%d}",
            last_day=last_day and f"{last_day:%Y-%m-%d}",
            peer_id=id_of(peer),
            group_by=by,
        )
        return reply

    async def events(self, *types: str) -> AsyncIterator[Event]:
        """Events from now on. The first is "watch.started"."""
        async for reply in self.stream("WatchEvents", types=types):
            yield reply.event

    async def call(self, rpc: str, /, **fields: Any) -> Any:
        """Any RPC by name: `call("GetScope", scope_id="work")`."""
        return await self._connection.call(rpc, **fields)

    def stream(self, rpc: str, /, **fields: Any) -> AsyncIterator[Any]:
        """The replies of any streaming RPC."""
        return self._connection.stream(rpc, **fields)

    def each(self, rpc: str, /, **fields: Any) -> AsyncIterator[Any]:
        """The items of any paged RPC, across all its pages."""
        return self._connection.each(rpc, **fields)

    @property
    def channel(self) -> grpc.aio.Channel:
        """For any generated stub. It adds the key, workspace, retries and typed errors."""
        return cast(grpc.aio.Channel, self._connection)
