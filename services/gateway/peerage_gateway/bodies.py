"""Reads request bodies, within their limits."""

import json
import re
from typing import Any

from starlette.requests import Request

from peerage_domain.errors import InvalidArgument, LimitExceeded
from peerage_domain.validation import clean_strings
from peerage_runtime.rpc_server import MAX_REQUEST_BYTES

_NEEDS_CLEANING = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])|\xed[\xa0-\xbf]|\x00")


class BodyTooLarge(LimitExceeded):
    """Over HTTP its status is 413."""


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
        raise BodyTooLarge(f"The body is over {most >> 20} MiB; send less at once.")
    return bytes(body)


async def read_json(request: Request) -> Any:
    return parse_json(await read_body(request))


def parse_json(body: bytes) -> Any:
    """None for an empty body. Its strings hold no NUL or lone surrogate."""
    try:
        value = json.loads(body) if body.strip() else None
        return clean_strings(value) if _NEEDS_CLEANING.search(body) else value
    except RecursionError:
        raise LimitExceeded("The body is nested too deeply; flatten it.") from None
    except ValueError as problem:
        raise InvalidArgument(f"The body is not valid JSON: {problem}.") from None
