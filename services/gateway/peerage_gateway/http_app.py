"""Combines the REST routes, the JSON routes, the proxy and /health into one HTTP app."""

from functools import partial

from opentelemetry.trace import SpanKind
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from peerage_gateway.files.readers import FileReaders
from peerage_gateway.json_rpc import json_routes
from peerage_gateway.rest.app import rest_app
from peerage_gateway.stubs import Stubs, caller_headers
from peerage_runtime.rpc.client import ServiceClient
from peerage_runtime.telemetry.spans import span


def build_app(
    api: Stubs, services: ServiceClient, file_readers: FileReaders, proxy: Route
) -> ASGIApp:
    routes = [Route("/health", partial(_health, services), name="health"), *json_routes(api.caller)]
    app = rest_app(api, file_readers)
    app.router.routes.extend([*routes, proxy])
    return _WithCaller(app)


async def _health(services: ServiceClient, _: Request) -> JSONResponse:
    if silent := await services.not_ready():
        return JSONResponse({"status": "unavailable", "not_ready": silent}, 503)
    return JSONResponse({"status": "ok"})


class _WithCaller:
    """Records the request's headers for its RPCs, and opens its span."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]
        }
        caller_headers.set(headers)
        with span(scope["method"], SpanKind.SERVER, parent=headers.get("traceparent")):
            await self._app(scope, receive, send)
