"""The RPC stubs that the HTTP routes call. Each call is authorized by its request's headers."""

from collections.abc import AsyncGenerator
from contextvars import ContextVar
from typing import Any

from google.protobuf.message import Message

from peerage.v1.cards_pb2_grpc import CardServiceStub
from peerage.v1.conclusions_pb2_grpc import ConclusionServiceStub
from peerage.v1.context_pb2_grpc import ContextServiceStub
from peerage.v1.control_pb2_grpc import ControlServiceStub
from peerage.v1.conversations_pb2_grpc import ConversationServiceStub
from peerage.v1.dialectic_pb2_grpc import DialecticServiceStub
from peerage.v1.dreams_pb2_grpc import DreamServiceStub
from peerage.v1.entities_pb2_grpc import EntityServiceStub
from peerage.v1.erasure_pb2_grpc import ErasureServiceStub
from peerage.v1.keys_pb2_grpc import KeyServiceStub
from peerage.v1.messages_pb2_grpc import MessageServiceStub
from peerage.v1.peers_pb2_grpc import PeerServiceStub
from peerage.v1.queue_pb2_grpc import QueueServiceStub
from peerage.v1.scopes_pb2_grpc import ScopeServiceStub
from peerage.v1.sessions_pb2_grpc import SessionServiceStub
from peerage.v1.summaries_pb2_grpc import SummaryServiceStub
from peerage.v1.usage_pb2_grpc import UsageServiceStub
from peerage.v1.webhooks_pb2_grpc import WebhookServiceStub
from peerage.v1.workspaces_pb2_grpc import WorkspaceServiceStub
from peerage_gateway.authorizer import Authorizer
from peerage_runtime.rpc.client import channel_to
from peerage_runtime.rpc.methods import Method
from peerage_runtime.rpc.server import Headers

# Names are in lower case, as in gRPC metadata.
caller_headers: ContextVar[Headers] = ContextVar("caller_headers")


class AuthorizedClient:
    def __init__(self, authorizer: Authorizer) -> None:
        self._authorizer = authorizer

    async def call(self, method: Method, request: Message) -> Any:
        return await self._authorizer.call(method, request, caller_headers.get())

    def stream(self, method: Method, request: Message) -> AsyncGenerator[Any, None]:
        return self._authorizer.stream(method, request, caller_headers.get())


class Stubs:
    def __init__(self, caller: AuthorizedClient) -> None:
        channel = channel_to(caller)
        self.caller = caller
        self.cards = CardServiceStub(channel)
        self.conclusions = ConclusionServiceStub(channel)
        self.context = ContextServiceStub(channel)
        self.control = ControlServiceStub(channel)
        self.conversations = ConversationServiceStub(channel)
        self.dialectic = DialecticServiceStub(channel)
        self.dreams = DreamServiceStub(channel)
        self.entities = EntityServiceStub(channel)
        self.erasure = ErasureServiceStub(channel)
        self.keys = KeyServiceStub(channel)
        self.messages = MessageServiceStub(channel)
        self.peers = PeerServiceStub(channel)
        self.queue = QueueServiceStub(channel)
        self.scopes = ScopeServiceStub(channel)
        self.sessions = SessionServiceStub(channel)
        self.summaries = SummaryServiceStub(channel)
        self.usage = UsageServiceStub(channel)
        self.webhooks = WebhookServiceStub(channel)
        self.workspaces = WorkspaceServiceStub(channel)
