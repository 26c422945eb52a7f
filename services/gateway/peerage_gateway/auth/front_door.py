"""What is refused over HTTP before a route sees it: by site, by key, by rate and by size."""

from contextlib import suppress

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from peerage_domain.errors import LimitExceeded, PeerageError
from peerage_gateway.auth.browsers import BrowserRules
from peerage_gateway.gate import Gate
from peerage_runtime.failures import explain
from peerage_runtime.rpc_server import MAX_REQUEST_BYTES
from peerage_runtime.settings import Settings

API_PATHS = ("/v3/", "/peerage.v1.", "/mcp")

_STATUS = {
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "LIMIT_EXCEEDED": 413,
    "RATE_LIMITED": 429,
    "UNAVAILABLE": 503,
}


def guarded(app: ASGIApp, gate: Gate, settings: Settings) -> ASGIApp:
    rules = BrowserRules.of(settings)
    app = _FrontDoor(app, gate, rules)
    if not rules.origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=sorted(rules.origins),
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Retry-After"],
    )


class _FrontDoor:
    def __init__(self, app: ASGIApp, gate: Gate, rules: BrowserRules) -> None:
        self._app = app
        self._gate = gate
        self._rules = rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {k.decode("latin-1"): v.decode("latin-1") for k, v in scope["headers"]}
        try:
            await self._screen(scope, headers)
        except Exception as problem:
            return await _refusal(scope, explain(problem))(scope, receive, send)
        if "transfer-encoding" in headers:
            return await self._serve_counting(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _screen(self, scope: Scope, headers: dict[str, str]) -> None:
        is_api = scope["path"].startswith(API_PATHS)
        if scope["path"] != "/health":
            self._rules.check(headers, is_page=scope["method"] == "GET" and not is_api)
        if is_api:
            await self._gate.screen(headers)
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            raise _too_large()

    async def _serve_counting(self, scope: Scope, receive: Receive, send: Send) -> None:
        """For a body of no stated length. Past the limit, the route's own answer is dropped."""
        received = 0

        async def counted() -> Message:
            nonlocal received
            if received <= MAX_REQUEST_BYTES:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= MAX_REQUEST_BYTES:
                    return message
                await _refusal(scope, _too_large())(scope, receive, send)
            raise _too_large()

        async def unless_refused(message: Message) -> None:
            if received <= MAX_REQUEST_BYTES:
                await send(message)

        with suppress(LimitExceeded):
            await self._app(scope, counted, unless_refused)


def _too_large() -> LimitExceeded:
    return LimitExceeded(f"The body is over {MAX_REQUEST_BYTES >> 20} MiB; send less at once.")


def _refusal(scope: Scope, error: PeerageError) -> JSONResponse:
    status = _STATUS.get(error.reason, 500)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if wait := getattr(error, "retry_after", None):
        headers["Retry-After"] = str(wait)
    if scope["path"].startswith("/v3/"):
        return JSONResponse({"detail": str(error)}, status, headers)
    cause = {"status": error.status, "reason": error.reason, "message": str(error)}
    return JSONResponse({"error": cause}, status, headers)
