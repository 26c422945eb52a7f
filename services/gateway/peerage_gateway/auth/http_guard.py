"""What is refused over HTTP before a route sees it: by load, site, key, rate and size."""

import asyncio
import re
from contextlib import suppress

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from peerage_domain.errors import LimitExceeded, PeerageError
from peerage_gateway.auth.origins import BrowserRules
from peerage_gateway.gate import Gate
from peerage_gateway.overload import Overloaded, Place, Rooms, current_place
from peerage_runtime.rpc.errors import explain
from peerage_runtime.rpc.server import MAX_REQUEST_BYTES
from peerage_runtime.settings import Settings

# The proxy checks the key itself, before it reads the body.
PROXY_PATH = "/v1/"
API_PATHS = ("/v3/", "/peerage.v1.", "/mcp", PROXY_PATH)

_WORKSPACE_PATH = re.compile(r"/v3/workspaces/([^/]+)")
_STATUS = {
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "DEADLINE_EXCEEDED": 408,
    "LIMIT_EXCEEDED": 413,
    "RATE_LIMITED": 429,
    "UNAVAILABLE": 503,
}


def guarded(app: ASGIApp, gate: Gate, rooms: Rooms, settings: Settings) -> ASGIApp:
    rules = BrowserRules.of(settings)
    app = _FrontDoor(app, gate, rules, rooms, settings.body_timeout_seconds)
    if not rules.origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=sorted(rules.origins),
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "X-Peerage-Memory", "X-Peerage-Session"],
    )


class _FrontDoor:
    def __init__(
        self, app: ASGIApp, gate: Gate, rules: BrowserRules, rooms: Rooms, body_seconds: float
    ) -> None:
        self._app = app
        self._gate = gate
        self._rules = rules
        self._rooms = rooms
        self._body_seconds = body_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == "/health":  # It reads no body, and must answer under any load.
            return await self._app(scope, receive, send)
        is_api = scope["path"].startswith(API_PATHS)
        try:
            place = Place(self._rooms.calls if is_api else self._rooms.pages, self._rooms.bodies)
        except Overloaded as error:
            return await _refusal(scope, error)(scope, receive, send)
        with place:
            try:
                await self._screen(scope, place, is_api)
            except Exception as problem:
                return await _refusal(scope, explain(problem))(scope, receive, send)
            current_place.set(place)
            exchange = _Exchange(scope, receive, send, place, self._body_seconds)
            with suppress(LimitExceeded, Overloaded, _BodyStalled):
                await self._app(scope, exchange.receive, exchange.send)

    async def _screen(self, scope: Scope, place: Place, is_api: bool) -> None:
        headers = {k.decode("latin-1"): v.decode("latin-1") for k, v in scope["headers"]}
        self._rules.check(headers, is_page=scope["method"] == "GET" and not is_api)
        size = int(headers.get("content-length", 0))
        if is_api and not scope["path"].startswith(PROXY_PATH):
            key = await self._gate.screen(headers)
            named = _WORKSPACE_PATH.match(scope["path"])
            place.count_for(key.workspace or (named[1] if named else ""))
            if headers.get("mcp-method") == "subscriptions/listen":  # A stream, but of no RPC.
                place.move_to(self._rooms.long_calls)
        if is_api:  # The console refuses a large body itself, with a page.
            if size > MAX_REQUEST_BYTES:
                raise _too_large()
            place.hold_body(size)


class _Exchange:
    """An admitted request. If its body is too long or too slow, the route's answer is dropped."""

    def __init__(
        self, scope: Scope, receive: Receive, send: Send, place: Place, body_seconds: float
    ) -> None:
        self._scope = scope
        self._receive = receive
        self._send = send
        self._place = place
        self._due: float | None = asyncio.get_running_loop().time() + body_seconds
        self._received = 0
        self._refusal: PeerageError | None = None

    async def receive(self) -> Message:
        if self._due is None:  # The body is whole, and the route listens for a hang-up.
            return await self._receive()
        if self._refusal:
            raise self._refusal
        try:
            return await self._next_piece()
        except (LimitExceeded, Overloaded, _BodyStalled) as error:
            self._refusal = error
            await _refusal(self._scope, error)(self._scope, self._receive, self._send)
            raise

    async def send(self, message: Message) -> None:
        if self._place.was_refused and message.get("status") == 429:
            wait = (b"retry-after", b"%d" % Overloaded.retry_after)
            message["headers"] = [*message["headers"], wait]
        if not self._refusal:
            await self._send(message)

    async def _next_piece(self) -> Message:
        try:
            async with asyncio.timeout_at(self._due):
                message = await self._receive()
        except TimeoutError:
            raise _BodyStalled("The body did not arrive in time; send it again.") from None
        self._received += len(message.get("body", b""))
        if self._received > MAX_REQUEST_BYTES:
            raise _too_large()
        if self._place.workspace is not None:  # Until it has a key, a page reads 1 MiB at most.
            self._place.hold_body(self._received)
        if not message.get("more_body"):
            self._due = None
        return message


class _BodyStalled(PeerageError):
    """Else a client that vanished halfway through its body would keep its place for ever."""

    status = reason = "DEADLINE_EXCEEDED"


def _too_large() -> LimitExceeded:
    return LimitExceeded(f"The body is over {MAX_REQUEST_BYTES >> 20} MiB; send less at once.")


def _refusal(scope: Scope, error: PeerageError) -> JSONResponse:
    status = _STATUS.get(error.reason, 500)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status == 408:
        headers["Connection"] = "close"
    if wait := getattr(error, "retry_after", None):
        headers["Retry-After"] = str(wait)
    if scope["path"].startswith("/v3/"):
        return JSONResponse({"detail": str(error)}, status, headers)
    cause = {"status": error.status, "reason": error.reason, "message": str(error)}
    return JSONResponse({"error": cause}, status, headers)
