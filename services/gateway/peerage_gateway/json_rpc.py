"""Every RPC as JSON, at POST /peerage.v1.<Service>/<Method>. A stream is one JSON object a line."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from peerage_domain.errors import InvalidArgument
from peerage_gateway.bodies import BodyTooLarge, parse_json, read_body, while_connected
from peerage_gateway.http_errors import HTTP_STATUS, error_json
from peerage_gateway.overload import is_long
from peerage_gateway.stubs import AuthorizedClient
from peerage_runtime.offload import offload
from peerage_runtime.rpc.errors import public_error
from peerage_runtime.rpc.methods import Method, public_methods


def json_routes(caller: AuthorizedClient) -> list[Route]:
    return [
        Route(m.path, partial(_serve, caller, m), methods=["POST"], name=m.name)
        for m in public_methods()
    ]


async def _serve(caller: AuthorizedClient, method: Method, http: Request) -> Response:
    try:
        body = await read_body(http)
        request = await offload(len(body), _parse, method, body)
        if not method.streams:
            answer = _answer(caller, method, request)
            return await (while_connected(http, answer) if is_long(method, request) else answer)
        replies = caller.stream(method, request)
        # Awaited here, so that a refusal gets its HTTP status.
        first = await anext(replies)
        return StreamingResponse(_lines(first, replies), media_type="application/x-ndjson")
    except Exception as problem:
        error = public_error(problem)
        status = 413 if isinstance(error, BodyTooLarge) else HTTP_STATUS.get(error.status, 500)
        return JSONResponse(error_json(error), status)


async def _answer(caller: AuthorizedClient, method: Method, request: Message) -> Response:
    reply = await caller.call(method, request)
    return await offload(reply.ByteSize(), lambda: JSONResponse(_as_json(reply)))


async def _lines(first: Message, rest: AsyncGenerator[Message, None]) -> AsyncIterator[str]:
    async with aclosing(rest):
        yield json.dumps(_as_json(first)) + "\n"
        try:
            async for reply in rest:
                yield json.dumps(_as_json(reply)) + "\n"
        except Exception as problem:
            yield json.dumps(error_json(public_error(problem))) + "\n"


def _parse(method: Method, given: bytes) -> Message:
    body = parse_json(given)
    if not isinstance(body, dict | None):
        raise InvalidArgument("The body must be a JSON object.")
    try:
        return json_format.ParseDict(body or {}, method.request_type())
    except (json_format.ParseError, TypeError, ValueError) as problem:
        raise InvalidArgument(str(problem)[:500]) from None


def _as_json(reply: Message) -> dict[str, Any]:
    return json_format.MessageToDict(reply, always_print_fields_with_no_presence=True)
