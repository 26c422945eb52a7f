"""Counts the values in a request before it is parsed.

A parser's time and memory go by values, not bytes, and 20 MiB can hold ten million of them.
"""

from typing import Any, NoReturn

from peerage_domain.errors import LimitExceeded

# Above the 32,768 items that the largest metadata can hold.
MAX_LIST_ITEMS = 40_000
MAX_CONTAINERS = 200_000
MAX_VALUES = 1_000_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'",[{'))
_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def check_json_counts(text: bytes) -> None:
    """`text` is UTF-8. It may be malformed, which is for its parser to say."""
    if len(text) <= MAX_CONTAINERS:
        return
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    # A value has at most a key and a string of its own.
    if marks.count(b'"') > 4 * MAX_VALUES:
        _refuse(MAX_VALUES, "values")
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    commas = outside_strings.count(b",")
    if len(outside_strings) - commas > MAX_CONTAINERS:
        _refuse(MAX_CONTAINERS, "objects and lists")
    if commas >= MAX_VALUES:
        _refuse(MAX_VALUES, "values")


def check_json_lists(value: Any, levels: int = 3) -> None:
    """A request's own lists lie near its top, and each of their items is dear to validate."""
    if levels and isinstance(value, dict | list):
        if len(value) > MAX_LIST_ITEMS:
            _refuse(MAX_LIST_ITEMS, "items in one list")
        for item in value.values() if isinstance(value, dict) else value:
            check_json_lists(item, levels - 1)


def check_protobuf_counts(shape: Any, body: bytes) -> None:
    """Raises IndexError or KeyError if `body` is not Protobuf."""
    messages, values = [(shape, 0, len(body))], 0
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
                _refuse(*most)
            if len(messages) > MAX_CONTAINERS:
                _refuse(MAX_CONTAINERS, "objects and lists")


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


def _refuse(most: int, things: str) -> NoReturn:
    raise LimitExceeded(f"The request has over {most:,} {things}; send less at once.")
