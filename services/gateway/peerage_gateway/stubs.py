"""Typed stubs for the views over HTTP. Each call passes the gate with its request's headers."""

from collections.abc import AsyncGenerator
from contextvars import ContextVar
from typing import Any

import grpc
from google.protobuf.message import Message

from peerage_gateway.gate import Gate
from peerage_runtime.rpc.client import channel_to
from peerage_runtime.rpc.methods import Method
from peerage_runtime.rpc.server import Headers

# Names are in lower case, as in gRPC metadata.
caller_headers: ContextVar[Headers] = ContextVar("caller_headers")


class AsCaller:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    async def call(self, method: Method, request: Message) -> Any:
        return await self._gate.call(method, request, caller_headers.get())

    def stream(self, method: Method, request: Message) -> AsyncGenerator[Any, None]:
        return self._gate.stream(method, request, caller_headers.get())

    @property
    def channel(self) -> grpc.aio.Channel:
        """For a generated stub: `MessageServiceStub(caller.channel)`."""
        return channel_to(self)
