"""Refuses a JSON request that has too many values, before the work of parsing or validating it."""

from typing import Any

from peerage_runtime.rpc.value_counts import MAX_CONTAINERS, MAX_LIST_ITEMS, MAX_VALUES, refuse_over

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'",[{'))


def check_json_counts(text: bytes) -> None:
    """`text` is UTF-8. It may be malformed, which is for its parser to say."""
    if len(text) <= MAX_CONTAINERS:
        return
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    # A value has at most a key and a string of its own.
    if marks.count(b'"') > 4 * MAX_VALUES:
        refuse_over(MAX_VALUES, "values")
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    commas = outside_strings.count(b",")
    if len(outside_strings) - commas > MAX_CONTAINERS:
        refuse_over(MAX_CONTAINERS, "objects and lists")
    if commas >= MAX_VALUES:
        refuse_over(MAX_VALUES, "values")


def check_json_lists(value: Any, levels: int = 3) -> None:
    """A request's own lists lie near its top, and each of their items is slow to validate."""
    if levels and isinstance(value, dict | list):
        if len(value) > MAX_LIST_ITEMS:
            refuse_over(MAX_LIST_ITEMS, "items in one list")
        for item in value.values() if isinstance(value, dict) else value:
            check_json_lists(item, levels - 1)
