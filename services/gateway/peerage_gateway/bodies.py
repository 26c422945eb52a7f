"""Reads request bodies, within their limits."""

import json
import re
from typing import Any

from starlette.requests import Request

from peerage_domain.errors import InvalidArgument, LimitExceeded
from peerage_domain.validation import clean_text
from peerage_runtime.rpc_server import MAX_REQUEST_BYTES

_NEEDS_CLEANING = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])|\xed[\xa0-\xbf]")


async def read_json(request: Request) -> Any:
    """None for an empty body. Its strings hold no NUL or lone surrogate."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise LimitExceeded(
                f"The body is over {MAX_REQUEST_BYTES >> 20} MiB; send less at once."
            )
    try:
        value = json.loads(body) if body.strip() else None
        return _cleaned(value) if _NEEDS_CLEANING.search(body) else value
    except RecursionError:
        raise LimitExceeded("The body is nested too deeply; flatten it.") from None
    except ValueError as problem:
        raise InvalidArgument(f"The body is not valid JSON: {problem}.") from None


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    if isinstance(value, dict):
        return {clean_text(key): _cleaned(item) for key, item in value.items()}
    return value
