"""Serves /v1/chat/completions and /v1/models."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from peerage_domain.errors import InvalidArgument, PeerageError
from peerage_gateway.auth.tokens import Key
from peerage_gateway.authorizer import Authorizer
from peerage_gateway.bodies import parse_json, read_body, while_connected
from peerage_gateway.http_errors import HTTP_STATUS
from peerage_gateway.proxy.completions import StreamedMessage, message_in
from peerage_gateway.proxy.history import Json, read_history, with_briefing
from peerage_gateway.proxy.identity import check_may_use_proxy, identify
from peerage_gateway.proxy.memory import STATE_HEADER, MemoryClient, ProxiedTurn
from peerage_gateway.proxy.upstream import Upstream, returned_headers
from peerage_gateway.stubs import Stubs, caller_headers
from peerage_runtime.offload import offload
from peerage_runtime.settings import Settings

_OFF = "The proxy is off. Set PEERAGE_PROXY_BASE_URL to the provider's address."
_UNKNOWN = "The proxy serves only POST /v1/chat/completions and GET /v1/models."


@asynccontextmanager
async def proxy_route(
    authorizer: Authorizer, api: Stubs, settings: Settings
) -> AsyncIterator[Route]:
    if not settings.proxy_base_url:
        yield Route("/v1/{rest:path}", JSONResponse(_error("NOT_FOUND", _OFF), 404))
        return
    memory, upstream = MemoryClient(api, settings), Upstream(settings)
    try:
        yield Route("/v1/{rest:path}", _Proxy(authorizer, memory, upstream, settings))
    finally:
        await memory.drain()
        await upstream.close()


class _Proxy:
    def __init__(
        self, authorizer: Authorizer, memory: MemoryClient, upstream: Upstream, settings: Settings
    ) -> None:
        self._authorizer = authorizer
        self._memory = memory
        self._upstream = upstream
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        http = Request(scope, receive)
        try:
            key = await self._authorizer.admit_completion(
                caller_headers.get(), self._memory.wait_seconds
            )
            check_may_use_proxy(key)
            raw = await read_body(http)
            response = await while_connected(http, self._answer(http, key, raw, send))
        except ClientDisconnect:
            return
        except PeerageError as refusal:
            response = _refusal(refusal)
        await response(scope, receive, send)

    async def _answer(self, http: Request, key: Key, raw: bytes, send: Send) -> Response:
        match http.method, http.path_params["rest"]:
            case "POST", "chat/completions":
                return await self._complete(key, raw, send)
            case "GET", "models":
                return await self._relay("models", None, None, send)
        return JSONResponse(_error("NOT_FOUND", _UNKNOWN), 404)

    async def _complete(self, key: Key, raw: bytes, send: Send) -> Response:
        headers, body = caller_headers.get(), await offload(len(raw), parse_json, raw)
        if not isinstance(body, dict):
            raise InvalidArgument("The body must be a JSON object.")
        identity = identify(key, headers, body, self._settings)
        is_task = headers.get("x-peerage-task")
        history = None if is_task else await offload(len(raw), read_history, body)
        if history is None:
            return await self._relay("chat/completions", raw, None, send)
        # Open WebUI streams a chat unless it is told not to, and never streams its own requests.
        doubtful = "x-openwebui-chat-id" in headers and not body.get("stream")
        turn = ProxiedTurn(self._memory, identity, history, size=len(raw), doubtful=doubtful)
        if briefing := await turn.briefing():
            raw = await offload(len(raw), with_briefing, body, history, briefing)
        return await self._relay("chat/completions", raw, turn, send)

    async def _relay(
        self, path: str, body: bytes | None, turn: ProxiedTurn | None, send: Send
    ) -> Response:
        own = turn.headers if turn else {STATE_HEADER: "skipped"}
        try:
            async with self._upstream.call(path, caller_headers.get(), body) as reply:
                headers = returned_headers(reply) | own
                if reply.is_success and "text/event-stream" in headers.get("content-type", ""):
                    return await _stream(reply, headers, turn, send)
                content = await self._upstream.read(reply)
        except httpx.HTTPError as problem:
            status = 504 if isinstance(problem, httpx.TimeoutException) else 502
            return JSONResponse(_no_answer(problem), status, own)
        if turn and reply.is_success:
            await turn.finish(await offload(len(content), message_in, content))
        return Response(content, reply.status_code, headers)


async def _stream(
    reply: httpx.Response, headers: dict[str, str], turn: ProxiedTurn | None, send: Send
) -> Response:
    """Sends each chunk as it comes, and returns the response that ends the stream."""
    unbuffered = headers | {"cache-control": "no-cache", "x-accel-buffering": "no"}
    raw = [(name.encode(), value.encode("latin-1")) for name, value in unbuffered.items()]
    await send({"type": "http.response.start", "status": reply.status_code, "headers": raw})
    streamed = StreamedMessage()
    try:
        async for chunk in reply.aiter_bytes():
            streamed.feed(chunk)
            if turn and streamed.ended:  # A client hangs up as soon as it has read this chunk.
                await turn.finish(streamed.message())
                turn = None
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
    except httpx.HTTPError as problem:
        return _StreamEnd(f"\n\ndata: {json.dumps(_no_answer(problem))}\n\n")
    if turn:
        await turn.finish(streamed.message())
    return _StreamEnd()


class _StreamEnd(Response):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.body", "body": self.body})


def _no_answer(problem: httpx.HTTPError) -> Json:
    """Leaves out the exception's message, which may hold the provider's address."""
    return _error("MODEL_UNAVAILABLE", f"The provider did not answer ({type(problem).__name__}).")


def _refusal(error: PeerageError) -> Response:
    wait = getattr(error, "retry_after", None)
    headers = {"retry-after": str(wait)} if wait else {}
    return JSONResponse(
        _error(error.reason, str(error)), HTTP_STATUS.get(error.status, 500), headers
    )


def _error(reason: str, message: str) -> Json:
    """An error in OpenAI's format. Its `type` distinguishes it from the provider's own errors."""
    return {"error": {"message": message, "type": "peerage_error", "param": None, "code": reason}}
