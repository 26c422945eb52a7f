"""Builds the FastAPI app from the routes of each resource."""

from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from peerage_gateway.files.readers import FileReaders
from peerage_gateway.rest import (
    chat,
    conclusions,
    contexts,
    keys,
    messages,
    peers,
    queue,
    scopes,
    search,
    sessions,
    uploads,
    webhooks,
    workspaces,
)
from peerage_gateway.stubs import Stubs

# Routes are tried in order, so those that an agent calls on every turn come first.
_AREAS = (messages, contexts, search, chat, queue, sessions, peers, workspaces)
_AREAS_LESS_USED = (conclusions, uploads, scopes, keys, webhooks)


def rest_app(api: Stubs, file_readers: FileReaders) -> FastAPI:
    # It serves Swagger UI's files itself, so that /docs loads nothing from another host.
    app = FastAPIOffline(
        title="Peerage",
        version="3",
        summary="Memory for AI agents, over Honcho's v3 REST API.",
        routes=[route for area in (*_AREAS, *_AREAS_LESS_USED) for route in area.router.routes],
        redoc_url=None,
        static_url="/docs/static",
        redirect_slashes=False,
        # Its own spans and logs can hold a query string or a refused value: users' text.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.stubs = api
    app.state.file_readers = file_readers
    describe = app.openapi
    app.openapi = lambda: _with_bearer_keys(describe())  # type: ignore[method-assign]
    return app


def _with_bearer_keys(spec: dict[str, Any]) -> dict[str, Any]:
    """Adds the security scheme. No route declares it, since the authorizer checks keys."""
    spec["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    spec["security"] = [{"key": []}, {}]
    return spec
