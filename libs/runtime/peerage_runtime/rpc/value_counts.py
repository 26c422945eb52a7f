"""Counts the values in a Protobuf request before it is parsed. The JSON API has the same limits.

A parser's time and memory go by values, not bytes, and 20 MiB can hold ten million of them.
"""

from typing import Any, NoReturn

from peerage_domain.errors import LimitExceeded

# Above the 32,768 items that the largest metadata can hold.
MAX_LIST_ITEMS = 40_000
MAX_CONTAINERS = 200_000
MAX_VALUES = 1_000_000

_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def check_protobuf_counts(descriptor: Any, body: bytes) -> None:
    """Raises IndexError or KeyError if `body` is not Protobuf."""
    messages, values = [(descriptor, 0, len(body))], 0
    for inner, at, end in messages:
        most = (MAX_VALUES, "values") if at else (MAX_LIST_ITEMS, "items in one list")
        while at < end:
            tag, at = _varint(body, at)
            start, at = _extent(body, at, tag & 7)
            field = inner.fields_by_number.get(tag >> 3) if tag & 7 == _DELIMITED else None
            if field and field.message_type:
                messages.append((field.message_type, start, min(at, end)))
            values += at - start + 1 if field and field.is_packed else 1
            if values > most[0]:
                refuse_over(*most)
            if len(messages) > MAX_CONTAINERS:
                refuse_over(MAX_CONTAINERS, "objects and lists")


def _extent(body: bytes, at: int, wire_type: int) -> tuple[int, int]:
    """Where a field's value starts and ends."""
    if wire_type == _VARINT:
        return at, _varint(body, at)[1]
    if wire_type == _DELIMITED:
        length, start = _varint(body, at)
        return start, start + length
    return at, at + _FIXED_BYTES[wire_type]


def _varint(body: bytes, at: int) -> tuple[int, int]:
    if body[at] < 128:
        return body[at], at + 1
    value = 0
    for count, byte in enumerate(body[at : at + 10]):
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value, at + count + 1
    raise IndexError(at)


def refuse_over(most: int, things: str) -> NoReturn:
    raise LimitExceeded(f"The request has over {most:,} {things}; send less at once.")
