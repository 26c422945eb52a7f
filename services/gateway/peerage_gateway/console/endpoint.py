"""Sends `/` and `/console/...` to the console, which is loaded at its first request."""

import asyncio
import importlib

from starlette.types import ASGIApp, Receive, Scope, Send

from peerage_gateway.console.drafts import Drafts
from peerage_gateway.files.readers import FileReaders
from peerage_gateway.stubs import Stubs


class ConsoleEndpoint:
    """ASGI middleware that passes other paths on to `app`."""

    def __init__(self, app: ASGIApp, api: Stubs, drafts: Drafts, file_readers: FileReaders) -> None:
        self._app = app
        self._site_arguments = api, drafts, file_readers
        self._site: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        if path not in ("/", "/console") and not path.startswith("/console/"):
            return await self._app(scope, receive, send)
        self._site = self._site or await self._load()
        return await self._site(scope, receive, send)

    async def _load(self) -> ASGIApp:
        # In a thread, so that other calls are served meanwhile.
        await asyncio.to_thread(importlib.import_module, "peerage_gateway.console.site")
        from peerage_gateway.console.site import Site

        return Site(*self._site_arguments)
