"""Serves RPCs. A call passes tracing, error mapping, admission, decoding, and then the handler."""

import socket
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping
from contextlib import AbstractContextManager, aclosing
from itertools import groupby
from typing import Any, NoReturn, Protocol, TypeAlias

import grpc
from google.protobuf.message import Message
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from opentelemetry.trace import SpanKind

from peerage_domain.errors import StartupError
from peerage_runtime.offload import offload
from peerage_runtime.rpc.deadline import set_time_remaining
from peerage_runtime.rpc.decoder import decode
from peerage_runtime.rpc.errors import public_error, trailers_for
from peerage_runtime.rpc.methods import Method
from peerage_runtime.rpc.tls import Tls
from peerage_runtime.telemetry.spans import span

# A full batch of the longest messages, in four-byte characters, with full metadata.
MAX_REQUEST_BYTES = 20 * 1024 * 1024
DRAIN_SECONDS = 5
CONNECTION_SECONDS = 120

Headers: TypeAlias = Mapping[str, Any]
_Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"


class RpcHandler(Protocol):
    async def admit(self, headers: Headers, size: int) -> AbstractContextManager[object]:
        """Refuses a call before it is decoded, or returns a context to hold while it runs."""

    async def call(self, method: Method, request: Any, headers: Headers) -> Message: ...

    def stream(
        self, method: Method, request: Any, headers: Headers
    ) -> AsyncGenerator[Message, None]: ...


class RpcServer:
    def __init__(self, host: str, port: int, tls: Tls | None = None) -> None:
        self.server = grpc.aio.server(
            options=[
                ("grpc.so_reuseport", 0),
                ("grpc.enable_channelz", 0),
                ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
                # A client finds new replicas only when a connection ends. Calls in flight go on.
                ("grpc.max_connection_age_ms", CONNECTION_SECONDS * 1000),
            ]
        )
        self.host = f"[{host}]" if ":" in host else host
        bind(host, port, "gRPC").close()  # gRPC's own error names no cause, and logs a page.
        if tls:
            self.port = self.server.add_secure_port(f"{self.host}:{port}", tls.for_server())
        else:
            self.port = self.server.add_insecure_port(f"{self.host}:{port}")
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.server)

    def add(self, methods: Iterable[Method], handler: RpcHandler) -> None:
        for service, group in groupby(methods, key=lambda method: method.service):
            handlers = {method.name: _grpc_handler(method, handler) for method in group}
            self.server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(service, handlers)]
            )

    async def start(self) -> None:
        await self.server.start()
        await self._health.set("", health_pb2.HealthCheckResponse.SERVING)

    async def stop(self) -> None:
        await self._health.enter_graceful_shutdown()
        await self.server.stop(DRAIN_SECONDS)


def bind(host: str, port: int, protocol: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as problem:
        cause = str(getattr(problem, "strerror", problem)).partition(" (while")[0]
        raise StartupError(
            f"Cannot listen for {protocol} on {host}:{port}: {cause}. "
            f"Choose another with --{protocol.lower()}-port or PEERAGE_{protocol.upper()}_PORT."
        ) from None


def _grpc_handler(method: Method, handler: RpcHandler) -> "grpc.RpcMethodHandler[bytes, bytes]":
    name = method.path[1:]

    async def unary(body: bytes, context: _Context) -> bytes:
        headers = _begin(context)
        try:
            with (
                span(name, SpanKind.SERVER, parent=headers.get("traceparent")),
                await handler.admit(headers, len(body)),
            ):
                request = await offload(len(body), decode, method.request_type, body)
                return (await handler.call(method, request, headers)).SerializeToString()
        except Exception as problem:
            await _abort(context, problem)

    async def streaming(body: bytes, context: _Context) -> None:
        headers = _begin(context)
        try:
            with (
                span(name, SpanKind.SERVER, parent=headers.get("traceparent")),
                await handler.admit(headers, len(body)),
            ):
                request = await offload(len(body), decode, method.request_type, body)
                async with aclosing(handler.stream(method, request, headers)) as steps:
                    await _write_all(context, steps)
        except Exception as problem:
            await _abort(context, problem)

    if method.streams:
        return grpc.unary_stream_rpc_method_handler(streaming)
    return grpc.unary_unary_rpc_method_handler(unary)


async def _write_all(context: _Context, replies: AsyncIterator[Message]) -> None:
    async for reply in replies:
        try:
            await context.write(reply.SerializeToString())
        except grpc.aio.InternalError:  # The caller hung up.
            return


def _begin(context: _Context) -> dict[str, Any]:
    set_time_remaining(context.time_remaining())
    metadata: Any = context.invocation_metadata()
    return dict(metadata or ())


async def _abort(context: _Context, problem: Exception) -> NoReturn:
    error = public_error(problem)
    await context.abort(grpc.StatusCode[error.status], str(error), trailers_for(error))
