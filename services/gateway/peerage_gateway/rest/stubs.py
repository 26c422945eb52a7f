"""The RPCs that the routes call, each as the HTTP request's caller."""

from typing import Annotated

from fastapi import Depends, Request

from peerage.v1.cards_pb2_grpc import CardServiceStub
from peerage.v1.conclusions_pb2_grpc import ConclusionServiceStub
from peerage.v1.context_pb2_grpc import ContextServiceStub
from peerage.v1.dialectic_pb2_grpc import DialecticServiceStub
from peerage.v1.dreams_pb2_grpc import DreamServiceStub
from peerage.v1.keys_pb2_grpc import KeyServiceStub
from peerage.v1.messages_pb2_grpc import MessageServiceStub
from peerage.v1.peers_pb2_grpc import PeerServiceStub
from peerage.v1.queue_pb2_grpc import QueueServiceStub
from peerage.v1.scopes_pb2_grpc import ScopeServiceStub
from peerage.v1.sessions_pb2_grpc import SessionServiceStub
from peerage.v1.summaries_pb2_grpc import SummaryServiceStub
from peerage.v1.webhooks_pb2_grpc import WebhookServiceStub
from peerage.v1.workspaces_pb2_grpc import WorkspaceServiceStub
from peerage_gateway.stubs import AsCaller


class Stubs:
    def __init__(self, caller: AsCaller) -> None:
        channel = caller.channel
        self.cards = CardServiceStub(channel)
        self.conclusions = ConclusionServiceStub(channel)
        self.context = ContextServiceStub(channel)
        self.dialectic = DialecticServiceStub(channel)
        self.dreams = DreamServiceStub(channel)
        self.keys = KeyServiceStub(channel)
        self.messages = MessageServiceStub(channel)
        self.peers = PeerServiceStub(channel)
        self.queue = QueueServiceStub(channel)
        self.scopes = ScopeServiceStub(channel)
        self.sessions = SessionServiceStub(channel)
        self.summaries = SummaryServiceStub(channel)
        self.webhooks = WebhookServiceStub(channel)
        self.workspaces = WorkspaceServiceStub(channel)


# Async, because FastAPI would send a plain function to its thread pool.
async def _stubs(request: Request) -> Stubs:
    stubs: Stubs = request.app.state.stubs
    return stubs


Api = Annotated[Stubs, Depends(_stubs)]
