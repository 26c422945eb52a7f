"""Checks load, origin, key, rate and body size before an HTTP request reaches its route."""

import asyncio
import re
from contextlib import suppress

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from peerage_domain.errors import LimitExceeded, PeerageError
from peerage_gateway.auth.origins import OriginRules
from peerage_gateway.authorizer import Authorizer
from peerage_gateway.bodies import too_large
from peerage_gateway.http_errors import HTTP_STATUS, error_json
from peerage_gateway.overload import Capacities, Overloaded, Reservation, current_reservation
from peerage_runtime.rpc.errors import public_error
from peerage_runtime.rpc.server import MAX_REQUEST_BYTES
from peerage_runtime.settings import Settings

# The proxy checks the key itself, before it reads the body.
PROXY_PATH = "/v1/"
API_PATHS = ("/v3/", "/peerage.v1.", "/mcp", PROXY_PATH)

_WORKSPACE_PATH = re.compile(r"/v3/workspaces/([^/]+)")
_STATUS_BY_REASON = {"DEADLINE_EXCEEDED": 408, "LIMIT_EXCEEDED": 413}


def guarded(
    app: ASGIApp, authorizer: Authorizer, capacities: Capacities, settings: Settings
) -> ASGIApp:
    rules = OriginRules.of(settings)
    app = _HttpGuard(app, authorizer, rules, capacities, settings.body_timeout_seconds)
    if not rules.origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=sorted(rules.origins),
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "X-Peerage-Memory", "X-Peerage-Session"],
    )


class _HttpGuard:
    def __init__(
        self,
        app: ASGIApp,
        authorizer: Authorizer,
        rules: OriginRules,
        capacities: Capacities,
        body_seconds: float,
    ) -> None:
        self._app = app
        self._authorizer = authorizer
        self._rules = rules
        self._capacities = capacities
        self._body_seconds = body_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == "/health":  # It reads no body, and must answer under any load.
            return await self._app(scope, receive, send)
        is_api = scope["path"].startswith(API_PATHS)
        try:
            reservation = Reservation(
                self._capacities.calls if is_api else self._capacities.pages,
                self._capacities.bodies,
            )
        except Overloaded as error:
            return await _refusal(scope, error)(scope, receive, send)
        with reservation:
            try:
                await self._check(scope, reservation, is_api)
            except Exception as problem:
                return await _refusal(scope, public_error(problem))(scope, receive, send)
            current_reservation.set(reservation)
            guard = _BodyGuard(scope, receive, send, reservation, self._body_seconds)
            with suppress(LimitExceeded, Overloaded, _BodyStalled):
                await self._app(scope, guard.receive, guard.send)

    async def _check(self, scope: Scope, reservation: Reservation, is_api: bool) -> None:
        headers = {k.decode("latin-1"): v.decode("latin-1") for k, v in scope["headers"]}
        self._rules.check(headers, is_page=scope["method"] == "GET" and not is_api)
        size = int(headers.get("content-length", 0))
        if is_api and not scope["path"].startswith(PROXY_PATH):
            key = await self._authorizer.precheck(headers)
            named = _WORKSPACE_PATH.match(scope["path"])
            reservation.charge_to(key.workspace or (named[1] if named else ""))
            if headers.get("mcp-method") == "subscriptions/listen":  # A stream, but of no RPC.
                reservation.move_to(self._capacities.long_calls)
        if is_api:  # The console refuses a large body itself, with a page.
            if size > MAX_REQUEST_BYTES:
                raise too_large()
            reservation.reserve_body(size)


class _BodyGuard:
    """Refuses a body that is too long or too slow, and then drops the route's own response."""

    def __init__(
        self,
        scope: Scope,
        receive: Receive,
        send: Send,
        reservation: Reservation,
        body_seconds: float,
    ) -> None:
        self._scope = scope
        self._receive = receive
        self._send = send
        self._reservation = reservation
        self._deadline: float | None = asyncio.get_running_loop().time() + body_seconds
        self._received = 0
        self._refusal: PeerageError | None = None

    async def receive(self) -> Message:
        # The body is complete, and the route is waiting for a disconnect.
        if self._deadline is None:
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
        if self._reservation.was_refused and message.get("status") == 429:
            wait = (b"retry-after", b"%d" % Overloaded.retry_after)
            message["headers"] = [*message["headers"], wait]
        if not self._refusal:
            await self._send(message)

    async def _next_piece(self) -> Message:
        try:
            async with asyncio.timeout_at(self._deadline):
                message = await self._receive()
        except TimeoutError:
            raise _BodyStalled("The body did not arrive in time; send it again.") from None
        self._received += len(message.get("body", b""))
        if self._received > MAX_REQUEST_BYTES:
            raise too_large()
        if self._reservation.workspace is not None:  # A page without a key reads at most 1 MiB.
            self._reservation.reserve_body(self._received)
        if not message.get("more_body"):
            self._deadline = None
        return message


class _BodyStalled(PeerageError):
    """Without it, a client that vanished in mid-body would hold its reservation for ever."""

    status = reason = "DEADLINE_EXCEEDED"


def _refusal(scope: Scope, error: PeerageError) -> JSONResponse:
    status = _STATUS_BY_REASON.get(error.reason) or HTTP_STATUS.get(error.status, 500)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status == 408:
        headers["Connection"] = "close"
    if wait := getattr(error, "retry_after", None):
        headers["Retry-After"] = str(wait)
    if scope["path"].startswith("/v3/"):
        return JSONResponse({"detail": str(error)}, status, headers)
    return JSONResponse(error_json(error), status, headers)
