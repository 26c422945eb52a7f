# Generated from peerage/aio/client.py by `make stubs`. Do not edit.
"""The client for one workspace."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, Self, Unpack, cast

import grpc

from peerage.calls import Target
from peerage.sync.answers import AnswerStream, ChatOptions
from peerage.sync.connection import Connection
from peerage.sync.peer import Peer
from peerage.sync.session import Session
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


class Client:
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
        self._connection = Connection(target)
        self.address = target.address
        self.workspace = target.workspace

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def peer(self, peer_id: str) -> Peer:
        """Returns a handle without making a call. The first write creates the peer."""
        return Peer(self._connection, peer_id)

    def session(self, session_id: str) -> Session:
        """Returns a handle without making a call. The first write creates the session."""
        return Session(self._connection, session_id)

    def peers(self, *, where: Json | None = None) -> Iterator[peers_pb2.Peer]:
        return self.each("ListPeers", filter_json=json_text(where))

    def sessions(self, *, where: Json | None = None) -> Iterator[sessions_pb2.Session]:
        return self.each("ListSessions", filter_json=json_text(where))

    def configure(
        self, *, metadata: Json | None = None, configuration: Json | None = None
    ) -> workspaces_pb2.Workspace:
        """Creates the workspace if it is missing, and replaces what is given."""
        reply: workspaces_pb2.UpdateWorkspaceResponse = self.call(
            "UpdateWorkspace", metadata_json=json_text(metadata), configuration=configuration
        )
        return reply.workspace

    def chat(self, query: str, **options: Unpack[ChatOptions]) -> Answer:
        """Answers from the whole workspace, with citations."""
        return self.chat_stream(query, **options).answer()

    def chat_stream(self, query: str, **options: Unpack[ChatOptions]) -> AnswerStream:
        return AnswerStream(self._connection, query, None, options)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        where: Json | None = None,
        limits: RecallLimits | None = None,
        min_relevance: float = 0,
    ) -> list[MessageHit]:
        """Searches the workspace's messages, by meaning and by keyword."""
        reply = self.call(
            "SearchMessages",
            query=query,
            limit=limit,
            filter_json=json_text(where),
            limits=limits,
            min_relevance=min_relevance,
        )
        return list(reply.hits)

    def conclusion(self, conclusion: Ref) -> Conclusion:
        reply: conclusions_pb2.GetConclusionResponse = self.call(
            "GetConclusion", conclusion_id=id_of(conclusion)
        )
        return reply.conclusion

    def explain(self, conclusion: Ref) -> Explanation:
        """Returns a conclusion's sources and premises, down to the exact words, and its history."""
        reply: ExplainResponse = self.call("Explain", conclusion_id=id_of(conclusion))
        return reply.explanation

    def correct(self, conclusion: Ref, content: str, *, every_observer: bool = False) -> Conclusion:
        """Retracts a conclusion, and returns the one with your wording that takes its place."""
        reply: CorrectConclusionResponse = self.call(
            "CorrectConclusion",
            conclusion_id=id_of(conclusion),
            content=content,
            every_observer=every_observer,
        )
        return reply.conclusion

    def pin(
        self, conclusion: Ref, *, pinned: bool = True, every_observer: bool = False
    ) -> Conclusion:
        """Keeps a conclusion from being merged, replaced or expired."""
        reply: PinConclusionResponse = self.call(
            "PinConclusion",
            conclusion_id=id_of(conclusion),
            unpin=not pinned,
            every_observer=every_observer,
        )
        return reply.conclusion

    def retract(self, conclusion: Ref, *, every_observer: bool = False) -> Conclusion:
        """Takes a conclusion out of memory. The messages behind it stay."""
        reply: conclusions_pb2.RetractConclusionResponse = self.call(
            "RetractConclusion", conclusion_id=id_of(conclusion), every_observer=every_observer
        )
        return reply.conclusion

    def receipt(self, erasure: Ref) -> erasure_pb2.Erasure:
        """Waits until an erasure is complete, and returns its receipt."""
        while True:
            reply: erasure_pb2.GetErasureResponse = self._connection.wait(
                "GetErasure", 60, erasure_id=id_of(erasure), wait=True
            )
            if reply.erasure.HasField("completed_at"):
                return reply.erasure

    def wait_for_memory(
        self, written: AddMessagesResponse | None = None, *, timeout: float = 60
    ) -> bool:
        """Waits until Peerage has learned from `written`, or from every write so far.

        Returns False if that takes longer than `timeout` seconds.
        """
        reply = self._connection.wait(
            "WaitForMemory",
            timeout,
            write_token=written.write_token if written else None,
            # A session's key may wait only on a call that names its session.
            session_id=written.messages[0].session_id if written and written.messages else None,
            timeout_seconds=timeout,
        )
        return bool(reply.ready)

    def queue_status(self) -> GetQueueStatusResponse:
        reply: GetQueueStatusResponse = self.call("GetQueueStatus")
        return reply

    def retry_work(self, *ids: str, all_set_aside: bool = False) -> RetryWorkResponse:
        """Tries failing work again now, and the set-aside messages or conclusions named."""
        reply: RetryWorkResponse = self.call(
            "RetryWork", set_aside_ids=ids, all_set_aside=all_set_aside
        )
        return reply

    def usage(
        self,
        *,
        first_day: date | None = None,
        last_day: date | None = None,
        peer: Ref | None = None,
        by: Sequence[str] = (),
    ) -> GetUsageResponse:
        """Model calls, tokens and cost. `by` is any of "day", "peer", "task" and "model"."""
        reply: GetUsageResponse = self.call(
            "GetUsage",
            first_day=first_day and f"{first_day:%Y-%m-%d}",
            last_day=last_day and f"{last_day:%Y-%m-%d}",
            peer_id=id_of(peer),
            group_by=by,
        )
        return reply

    def events(self, *types: str) -> Iterator[Event]:
        """Events from now on. The first is "watch.started"."""
        for reply in self.stream("WatchEvents", types=types):
            yield reply.event

    def call(self, rpc: str, /, **fields: Any) -> Any:
        """Any RPC by name: `call("GetScope", scope_id="work")`."""
        return self._connection.call(rpc, **fields)

    def stream(self, rpc: str, /, **fields: Any) -> Iterator[Any]:
        """The replies of any streaming RPC."""
        return self._connection.stream(rpc, **fields)

    def each(self, rpc: str, /, **fields: Any) -> Iterator[Any]:
        """The items of any paged RPC, across all its pages."""
        return self._connection.each(rpc, **fields)

    @property
    def channel(self) -> grpc.Channel:
        """For any generated stub. It adds the key, workspace, retries and typed errors."""
        return cast(grpc.Channel, self._connection)
