"""Serves MCP over streamable HTTP at /mcp. It keeps no session, so any replica can answer."""

import asyncio
import importlib
from collections.abc import AsyncGenerator
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from peerage.values import sendable
from peerage_domain.errors import InvalidArgument
from peerage_gateway.authorizer import Authorizer
from peerage_gateway.bodies import parse_json, read_body
from peerage_gateway.mcp.caller import Defaults, Rpcs
from peerage_runtime.offload import SMALL_INPUT, offload
from peerage_runtime.rpc.methods import Method, public_methods
from peerage_runtime.rpc.server import MAX_REQUEST_BYTES, Headers

PATHS = ("/mcp", "/mcp/")
INVALID_REQUEST = -32600


class McpEndpoint:
    """ASGI middleware that passes other paths on to `app`."""

    def __init__(self, app: ASGIApp, authorizer: Authorizer) -> None:
        self._app = app
        self._authorizer = authorizer
        self._methods = {method.name: method for method in public_methods()}
        self._wanted = asyncio.Event()
        self._handler: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] not in PATHS:
            return await self._app(scope, receive, send)
        self._wanted.set()
        try:
            body = await read_body(Request(scope, receive))
            if len(body) > SMALL_INPUT:  # The SDK would parse any number of values, on the loop.
                await offload(len(body), parse_json, body)
        except ClientDisconnect:
            return None
        except InvalidArgument as refusal:
            error = {"code": INVALID_REQUEST, "message": str(refusal)}
            refused = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 400)
            return await refused(scope, receive, send)
        return await (await asyncio.shield(self._handler))(scope, _replaying(body, receive), send)

    async def run(self) -> None:
        """Loads the SDK at the first request, then holds the task group that it serves in."""
        await self._wanted.wait()
        # In a thread, so that other calls are served meanwhile.
        await asyncio.to_thread(importlib.import_module, "peerage_gateway.mcp.server")
        from mcp.server.transport_security import TransportSecuritySettings

        from peerage_gateway.mcp.server import build_server

        server = build_server(self._connect)
        server.streamable_http_app(
            json_response=True,
            stateless_http=True,
            max_request_body_size=MAX_REQUEST_BYTES,
            # `http_guard` has checked Host and Origin, by the operator's settings.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        async with server.session_manager.run():
            self._handler.set_result(server.session_manager.handle_request)
            await asyncio.Event().wait()

    def _connect(self, request: Request) -> tuple[Rpcs, Defaults]:
        named = (request.query_params.get(name, "") for name in ("workspace", "peer", "session"))
        return _AuthorizedRpcs(self._authorizer, self._methods, request.headers), Defaults(*named)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


class _AuthorizedRpcs:
    def __init__(
        self, authorizer: Authorizer, methods: dict[str, Method], headers: Headers
    ) -> None:
        self._authorizer = authorizer
        self._methods = methods
        self._headers = headers

    async def call(self, name: str, /, **fields: Any) -> Any:
        return await self._authorizer.call(*self._request(name, fields), self._headers)

    def stream(self, name: str, /, **fields: Any) -> AsyncGenerator[Any, None]:
        return self._authorizer.stream(*self._request(name, fields), self._headers)

    def _request(self, name: str, fields: dict[str, Any]) -> tuple[Method, Any]:
        return self._methods[name], self._methods[name].request_type(**sendable(fields))
