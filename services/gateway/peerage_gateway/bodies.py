"""Reads request bodies, within their limits."""

import asyncio
import json
import re
from collections.abc import Coroutine
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from peerage_domain.errors import InvalidArgument, LimitExceeded
from peerage_domain.validation import clean_strings
from peerage_gateway.json_limits import check_json_counts, check_json_lists
from peerage_runtime.offload import SMALL_INPUT
from peerage_runtime.rpc.server import MAX_REQUEST_BYTES

CLIENT_LEFT = 499

# NULs and surrogates. Separate patterns that each start with a literal are much faster than one.
_UNCLEAN = [
    re.compile(form) for form in (rb"\\u(?:0000|[dD][89a-fA-F])", rb"\xed[\xa0-\xbf]", b"\0")
]


class BodyTooLarge(LimitExceeded):
    """Over HTTP its status is 413."""


def too_large(most: int = MAX_REQUEST_BYTES) -> BodyTooLarge:
    return BodyTooLarge(f"The body is over {most >> 20} MiB; send less at once.")


async def read_body(request: Request, most: int = MAX_REQUEST_BYTES) -> bytes:
    declared = request.headers.get("content-length", "")
    size = int(declared) if declared.isdecimal() else 0
    body = bytearray()
    if size <= most:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                break
    if max(size, len(body)) > most:
        raise too_large(most)
    return bytes(body)


async def while_connected(http: Request, work: Coroutine[Any, Any, Response]) -> Response:
    """Cancels the work if its caller hangs up. The body must have been read."""
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(http.receive())
    try:
        await asyncio.wait((working, leaving), return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else Response(status_code=CLIENT_LEFT)
    finally:
        working.cancel()
        leaving.cancel()


def parse_json(body: bytes) -> Any:
    """None for an empty body. Its strings hold no NUL or lone surrogate."""
    try:
        if not body or body.isspace():
            return None
        value = _parse_large(body) if len(body) > SMALL_INPUT else json.loads(body)
        return clean_strings(value) if any(form.search(body) for form in _UNCLEAN) else value
    except RecursionError:
        raise LimitExceeded("The body is nested too deeply; flatten it.") from None
    except ValueError as problem:
        raise InvalidArgument(f"The body is not valid JSON: {problem}.") from None


def _parse_large(body: bytes) -> Any:
    text = body.decode(json.detect_encoding(body), "surrogatepass")
    check_json_counts(text.encode(errors="surrogatepass"))
    # The C parser holds the GIL unless it calls Python. These hooks let the event loop run
    # meanwhile.
    value = json.loads(
        text,
        object_hook=lambda found: found,
        parse_int=lambda digits: int(digits),
        parse_float=lambda digits: float(digits),
    )
    check_json_lists(value)
    return value
