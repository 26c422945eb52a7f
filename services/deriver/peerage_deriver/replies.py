"""The parts that the schemas of model replies share, and how to read them leniently.

A schema is paid for in every prompt, so these state only what constrains a reply.
"""

from typing import Any

from peerage_models.chat import Json

# Room for a model that thinks before it answers.
THINKING_TOKENS = 6000
NUMBER: Json = {"type": "integer"}
TEXT: Json = {"type": "string"}


def record(required: Json, optional: Json | None = None) -> Json:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def listing(item: Json, most: int) -> Json:
    """The bound stops a small model that would loop."""
    return {"type": "array", "items": item, "maxItems": most}


def object_with(reply: Any, key: str) -> Json:
    """The reply's object, which must have a list under `key`."""
    if isinstance(reply, list):  # Prose with brackets in it parses as several values.
        reply = next((part for part in reversed(reply) if isinstance(part, dict)), None)
    if not isinstance(reply, dict) or not isinstance(reply.get(key), list):
        raise ValueError(f"no list under {key}")
    return reply


def list_under(reply: Any, key: str) -> list[Any]:
    return items_of(object_with(reply, key), key)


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
