"""The one way in. Every view of the API passes each call through here."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from peerage_domain.errors import PermissionDenied
from peerage_runtime.methods import Method
from peerage_runtime.rpc_client import Dispatcher
from peerage_runtime.rpc_server import Headers


class Gate:
    def __init__(self, backend: Dispatcher, own: Dispatcher) -> None:
        self._backend = backend
        self._own = own

    async def call(self, method: Method, request: Any, headers: Headers) -> Any:
        await self._authorize(method, request, headers)
        return await self._owner_of(method).call(method, request)

    async def stream(
        self, method: Method, request: Any, headers: Headers
    ) -> AsyncGenerator[Any, None]:
        await self._authorize(method, request, headers)
        async with aclosing(self._owner_of(method).stream(method, request)) as replies:
            async for reply in replies:
                yield reply

    async def _authorize(self, method: Method, request: Any, headers: Headers) -> None:
        if not (method.public and method.access.role):
            raise PermissionDenied(f"{method.name} is not open to callers.")

    def _owner_of(self, method: Method) -> Dispatcher:
        return self._own if method.owner == "gateway" else self._backend
