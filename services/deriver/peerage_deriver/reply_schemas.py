"""Builds the JSON schemas for model replies, and reads replies that follow them loosely.

A schema costs tokens in every prompt, so these state only what constrains a reply.
"""

import json
from collections.abc import Iterable
from typing import Any

from peerage_models.chat.model import Json

# Added to the expected length of a reply, for a model that is wordy or indents its JSON.
SPARE_TOKENS = 2000
NUMBER: Json = {"type": "integer"}
TEXT: Json = {"type": "string"}


def object_schema(required: Json, optional: Json | None = None) -> Json:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def array_schema(item: Json, most: int) -> Json:
    """The bound stops a small model that would loop."""
    return {"type": "array", "items": item, "maxItems": most}


def enum_schema(words: Iterable[str]) -> Json:
    """Gemini takes an enum only with its type."""
    return {"type": "string", "enum": list(words)}


def object_with(reply: Any, key: str, item_field: str = "") -> Json:
    """The reply's object, with a list under `key`.

    Where no schema is enforced, a model may wrap the object, rename its key, or leave it out and
    give the list or one item. Such items are known by `item_field`, which each of them has.
    """
    if found := _object_in(reply, key, item_field):
        return found
    raise ValueError(f"no list under {key}")


def list_under(reply: Any, key: str, item_field: str) -> list[Any]:
    return items_of(object_with(reply, key, item_field), key)


def _object_in(value: Any, key: str, item_field: str) -> Json | None:
    if isinstance(value, list):
        if all(item_field in fields_of(item) and key not in item for item in value):
            return {key: value}
        # Prose with brackets in it parses as several values.
        parts = (_object_in(part, key, item_field) for part in reversed(value) if part)
        return next(filter(None, parts), None)
    fields = fields_of(value)
    if key in fields:
        listed = json.loads(fields[key]) if isinstance(fields[key], str) else fields[key]
        if isinstance(listed, list):
            return fields | {key: listed}
    if item_field and item_field in fields:
        return {key: [fields]}
    inner = next(iter(fields.values())) if len(fields) == 1 else None
    return _object_in(inner, key, item_field) if inner else None


def items_of(reply: Json, key: str) -> list[Any]:
    items = reply.get(key) or []
    if not isinstance(items, list):
        raise ValueError(f"no list under {key}")
    return items


def fields_of(item: Any) -> Json:
    return item if isinstance(item, dict) else {}


def text_of(given: Any) -> str:
    return given if isinstance(given, str) else ""


def numbers_of(cited: Any) -> tuple[int, ...]:
    written = (str(n).strip("[]M ") for n in (cited if isinstance(cited, list) else [cited]))
    return tuple(int(number) for number in written if number.isdecimal() and len(number) < 10)
