"""Makes RPCs from one service to another."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, cast

import grpc
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry import metrics
from opentelemetry.trace import SpanKind

from peerage_domain.errors import DeadlineExceeded, PeerageError
from peerage_runtime.rpc.actor import ACTOR_HEADER, current_actor
from peerage_runtime.rpc.deadline import time_remaining
from peerage_runtime.rpc.errors import public_error, relayed
from peerage_runtime.rpc.methods import Method, all_methods
from peerage_runtime.rpc.tls import Tls
from peerage_runtime.telemetry.spans import span
from peerage_store.trace_context import current_traceparent

TOKEN_HEADER = "peerage-internal-token"

_OPTIONS = [
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_channelz", 0),
    # The default of 30 s leaves a caller with only dead addresses during a rollout.
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
]
_DURATION = metrics.get_meter("peerage").create_histogram(
    "peerage.request.duration",
    "s",
    "The time taken by each RPC to a service, whichever API the request came through",
    explicit_bucket_boundaries_advisory=[0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 120],
)


class RpcCaller(Protocol):
    async def call(self, method: Method, request: Message) -> Any: ...

    def stream(self, method: Method, request: Message) -> AsyncGenerator[Any, None]: ...


class ServiceClient:
    """Sends each RPC to the service that owns it. A failure is raised as a PeerageError."""

    def __init__(self, addresses: Mapping[str, str], token: str, tls: Tls | None = None) -> None:
        self._token = ((TOKEN_HEADER, token),) if token else ()
        opened = {a: _open(a, tls) for a in set(addresses.values())}
        self._channels = {owner: opened[address] for owner, address in addresses.items()}
        self._callables = {
            method: self._callable(method)
            for method in all_methods().values()
            if method.owner in addresses
        }
        self._local: dict[Method, RpcCaller] = {}

    def serve_locally(self, methods: Iterable[Method], servicers: RpcCaller) -> None:
        """Skips the socket for a service in this process: the hop costs as much as a small call.

        Streams keep to gRPC, which runs each in a task of its own and holds back a fast writer.
        """
        self._local.update(dict.fromkeys(methods, servicers))

    async def call(self, method: Method, request: Message) -> Any:
        with span(method.path[1:], SpanKind.CLIENT), _timed(method):
            if servicers := self._local.get(method):
                return await _call_locally(servicers, method, request)
            return await self._start(method, request)

    async def stream(self, method: Method, request: Message) -> AsyncGenerator[Any, None]:
        call = self._start(method, request)
        try:
            with _timed(method):
                async for reply in call:
                    yield reply
        finally:
            call.cancel()

    async def not_ready(self) -> list[str]:
        """Returns the services that fail their health check."""
        silent = []
        for owner, channel in self._channels.items():
            try:
                check = health_pb2_grpc.HealthStub(channel).Check
                reply = await check(health_pb2.HealthCheckRequest(), timeout=2)
            except grpc.aio.AioRpcError:
                reply = None
            if reply is None or reply.status != health_pb2.HealthCheckResponse.SERVING:
                silent.append(owner)
        return silent

    async def close(self) -> None:
        for channel in set(self._channels.values()):
            await channel.close(None)

    def _callable(self, method: Method) -> Any:
        channel = self._channels[method.owner]
        make: Any = channel.unary_stream if method.streams else channel.unary_unary
        return make(
            method.path, method.request_type.SerializeToString, method.response_type.FromString
        )

    def _start(self, method: Method, request: Message) -> Any:
        trace = (("traceparent", parent),) if (parent := current_traceparent()) else ()
        actor = ((ACTOR_HEADER, key_id),) if (key_id := current_actor()) else ()
        return self._callables[method](
            request, metadata=self._token + trace + actor, timeout=time_remaining()
        )


async def _call_locally(servicers: RpcCaller, method: Method, request: Message) -> Any:
    deadline = asyncio.timeout(time_remaining())
    try:
        with span(method.path[1:], SpanKind.SERVER):
            async with deadline:
                return await servicers.call(method, request)
    except Exception as problem:
        error = DeadlineExceeded() if deadline.expired() else public_error(problem)
        # Only what would cross the wire, so that a caller behaves the same however it is deployed.
        raise relayed(str(error), error.status, error.reason) from None


def _open(address: str, tls: Tls | None) -> grpc.aio.Channel:
    if tls:
        return grpc.aio.secure_channel(address, tls.for_channel(), _OPTIONS)
    return grpc.aio.insecure_channel(address, _OPTIONS)


@contextmanager
def _timed(method: Method) -> Iterator[None]:
    """Records the call's duration, and turns a failure into a PeerageError."""
    began, status = time.perf_counter(), "OK"
    try:
        yield
    except (grpc.aio.AioRpcError, PeerageError) as problem:
        error = public_error(problem)
        status = error.status
        raise error from None
    finally:
        _DURATION.record(time.perf_counter() - began, {"method": method.name, "status": status})


def channel_to(caller: RpcCaller) -> grpc.aio.Channel:
    """Wraps a caller as a channel, so that the generated, typed stubs can use it."""
    return cast(grpc.aio.Channel, _StubChannel(caller))


class _StubChannel:
    def __init__(self, caller: RpcCaller) -> None:
        self._caller = caller

    def unary_unary(self, path: str, **_: object) -> Any:
        return partial(self._caller.call, all_methods()[path])

    def unary_stream(self, path: str, **_: object) -> Any:
        return partial(self._caller.stream, all_methods()[path])
