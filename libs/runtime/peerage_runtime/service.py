"""The resources that a service is given, and the servicers and loops that it provides."""

import hmac
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message

from peerage_bus.bus import Bus
from peerage_domain.errors import Unauthenticated
from peerage_runtime.models.chat_models import ChatModels
from peerage_runtime.rpc.actor import ACTOR_HEADER, set_actor
from peerage_runtime.rpc.client import TOKEN_HEADER, ServiceClient
from peerage_runtime.rpc.methods import Method
from peerage_runtime.rpc.server import Headers
from peerage_runtime.settings import Settings
from peerage_store.statements import Pool


@dataclass(frozen=True, slots=True)
class Resources:
    settings: Settings
    pool: Pool
    bus: Bus
    services: ServiceClient
    models: ChatModels


@dataclass(frozen=True, slots=True)
class Service:
    """A servicer has one method for each RPC that it takes: `async def Name(self, request)`."""

    servicers: Sequence[object]
    loops: Sequence[Callable[[], Awaitable[None]]] = ()


class Servicers:
    """Finds each RPC's implementation. RPC names are unique across the API."""

    def __init__(self, methods: Iterable[Method], servicers: Sequence[object]) -> None:
        self._implementations: dict[Method, Any] = {}
        for method in methods:
            found = [getattr(s, method.name) for s in servicers if hasattr(s, method.name)]
            if len(found) != 1:
                raise TypeError(f"{method.path} has {len(found)} implementations")
            self._implementations[method] = found[0]

    async def call(self, method: Method, request: Message) -> Any:
        return await self._implementations[method](request)

    def stream(self, method: Method, request: Message) -> AsyncGenerator[Any, None]:
        replies: AsyncGenerator[Any, None] = self._implementations[method](request)
        return replies


class InternalHandler:
    """Serves only callers that hold the internal token, when one is set."""

    def __init__(self, servicers: Servicers, token: str) -> None:
        self._servicers = servicers
        self._token = token.encode()

    async def admit(self, headers: Headers, size: int) -> AbstractContextManager[None]:
        """The gateway has counted the call already."""
        return nullcontext()

    async def call(self, method: Method, request: Any, headers: Headers) -> Any:
        self._authenticate(headers)
        return await self._servicers.call(method, request)

    def stream(self, method: Method, request: Any, headers: Headers) -> AsyncGenerator[Any, None]:
        self._authenticate(headers)
        return self._servicers.stream(method, request)

    def _authenticate(self, headers: Headers) -> None:
        offered = headers.get(TOKEN_HEADER, "").encode()
        if self._token and not hmac.compare_digest(offered, self._token):
            raise Unauthenticated("This is an internal service; call the gateway.")
        set_actor(headers.get(ACTOR_HEADER, ""))
