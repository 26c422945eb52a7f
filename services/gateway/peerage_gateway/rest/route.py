"""What all routes share: their paths, how a body is read, and how a reply or a failure is sent."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Mapping
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic_core import ValidationError, to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from peerage_domain.errors import InvalidArgument, PeerageError
from peerage_gateway.bodies import CLIENT_LEFT, BodyTooLarge, parse_json, read_body
from peerage_gateway.http_errors import HTTP_STATUS
from peerage_gateway.rest.resources import Failure
from peerage_gateway.stubs import Stubs
from peerage_runtime.offload import SMALL_INPUT, offload
from peerage_runtime.rpc.errors import public_error
from peerage_runtime.rpc.server import MAX_REQUEST_BYTES

WORKSPACES = "/v3/workspaces"
WORKSPACE = WORKSPACES + "/{workspace_id}"
PEER = WORKSPACE + "/peers/{peer_id}"
SESSION = WORKSPACE + "/sessions/{session_id}"
SCOPE = WORKSPACE + "/scopes/{scope_id}"

# For a get-or-create route, whose usual status is 200.
MAY_CREATE: dict[int | str, dict[str, Any]] = {201: {"description": "It was created."}}

_STATUS = HTTP_STATUS | {"INVALID_ARGUMENT": 422, "PERMISSION_DENIED": 401}
_STATUS_BY_REASON = {"WORKSPACE_NOT_EMPTY": 409}
_ABSENT = frozenset({"WORKSPACE_NOT_FOUND", "PEER_NOT_FOUND", "SESSION_NOT_FOUND"})

_T = TypeVar("_T")
_ArgumentReader = Callable[[Request], Awaitable[dict[str, Any]]]
_READERS: dict[object, _ArgumentReader] = {}


def reply(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """A ready response, which FastAPI passes on without validating it again."""
    return Response(to_json(body), status, headers, "application/json")


def found_or_created(body: object, created: bool) -> Response:
    return reply(body, 201 if created else 200)


def no_content() -> Response:
    return Response(status_code=204)


async def or_empty(call: Awaitable[_T], empty: Callable[[], _T]) -> _T:
    """Most v3 reads take an unknown workspace, peer or session for one with nothing in it."""
    try:
        return await call
    except PeerageError as error:
        if error.reason not in _ABSENT:
            raise
        return empty()


def with_fast_parser(reader: _ArgumentReader) -> Callable[[_T], _T]:
    """Bypasses FastAPI's argument parsing, which takes a tenth of the busiest routes' time.

    `reader` returns the arguments other than `api` and the path's. If it finds the request invalid,
    FastAPI parses it again and writes the error.
    """

    def register(endpoint: _T) -> _T:
        _READERS[endpoint] = reader
        return endpoint

    return register


class _ReadRequest(Request):
    """Its body is read, within the limit, before FastAPI asks for it."""

    async def read(self, most: int) -> None:
        self._body = await read_body(self, most)

    async def stream(self) -> AsyncGenerator[bytes, None]:
        """In pieces, so that other requests are served while a large form is being parsed."""
        async for chunk in super().stream():
            yield chunk[:SMALL_INPUT]
            for start in range(SMALL_INPUT, len(chunk), SMALL_INPUT):
                await asyncio.sleep(0)
                yield chunk[start : start + SMALL_INPUT]

    async def parse(self) -> None:
        kind = self.headers.get("content-type", "application/json")
        if self._body and "json" not in kind.lower():
            raise InvalidArgument(
                f"The body is marked as {kind[:100]!r}; send `Content-Type: application/json`."
            )
        self._json = await offload(len(self._body), parse_json, self._body)


class V3Route(APIRoute):
    most_bytes = MAX_REQUEST_BYTES
    takes_json = True

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def serve(given: Request) -> Response:
            request = _ReadRequest(given.scope, given.receive)
            try:
                if self.body_field:
                    await request.read(self.most_bytes)
                    if self.takes_json:
                        await request.parse()
                if arguments := await self._arguments(request):
                    return await self._call(request, arguments)
                return await handle(request)
            except RequestValidationError as invalid:
                return _schema_failure(invalid)
            except HTTPException as refusal:
                reason = (
                    "FAILED_PRECONDITION"
                    if refusal.status_code in (405, 409)
                    else "INVALID_ARGUMENT"
                )
                return reply(Failure(detail=refusal.detail, reason=reason), refusal.status_code)
            except ClientDisconnect:
                return Response(status_code=CLIENT_LEFT)
            except Exception as problem:
                return _failure(public_error(problem))

        return serve

    async def _arguments(self, request: Request) -> dict[str, Any] | None:
        reader = _READERS.get(self.endpoint)
        try:
            return await reader(request) if reader else None
        except ValidationError:
            return None

    async def _call(self, request: Request, arguments: dict[str, Any]) -> Response:
        api = request.app.state.stubs
        response: Response = await self.endpoint(api, **request.path_params, **arguments)
        return response


def new_router(tag: str, route_class: type[V3Route] = V3Route) -> APIRouter:
    return APIRouter(
        tags=[tag],
        route_class=route_class,
        # A body with no stated type is JSON. `http_guard` keeps other sites' pages out.
        strict_content_type=False,
        responses={"4XX": {"model": Failure, "description": "The request was refused."}},
        generate_unique_id_function=lambda route: route.name,
    )


def _failure(error: PeerageError) -> Response:
    status = _STATUS_BY_REASON.get(error.reason) or _STATUS.get(error.status, 500)
    if isinstance(error, BodyTooLarge):
        status = 413
    return reply(Failure(detail=str(error), reason=error.reason), status)


def _schema_failure(invalid: RequestValidationError) -> Response:
    """The input is left out: it may be large, and clients log what they get back."""
    faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in invalid.errors()]
    return reply(Failure(detail=faults[:20], reason="INVALID_ARGUMENT"), 422)


# Async, because FastAPI would send a plain function to its thread pool.
async def _stubs(request: Request) -> Stubs:
    stubs: Stubs = request.app.state.stubs
    return stubs


Api = Annotated[Stubs, Depends(_stubs)]
