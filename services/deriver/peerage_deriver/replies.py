"""The parts that the schemas of model replies share, and how to read them leniently.

A schema is paid for in every prompt, so these state only what constrains a reply.
"""

from typing import Any

from peerage_deriver.extraction.grounding import Claim
from peerage_domain.memory import Kind, Level
from peerage_models.chat import Json

# Room for a reasoning model's thinking.
BASE_OUTPUT_TOKENS = 1000
NUMBER: Json = {"type": "integer"}
TEXT: Json = {"type": "string"}
INFERENCE_LEVEL: Json = {"enum": [Level.DEDUCTIVE, Level.INDUCTIVE]}


def record(fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": list(fields)}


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


def items_of(reply: Json, key: str) -> list[Any]:
    items = reply.get(key) or []
    if not isinstance(items, list):
        raise ValueError(f"no list under {key}")
    return items


def fields_of(item: Any) -> Json:
    return item if isinstance(item, dict) else {}


def numbers_of(cited: Any) -> tuple[int, ...]:
    written = (str(n).strip("[] ") for n in (cited if isinstance(cited, list) else [cited]))
    return tuple(int(number) for number in written if number.isdecimal() and len(number) < 10)


def claim_of(item: Any, cites: str, *, stated: bool) -> Claim:
    fields = fields_of(item)
    inference = Level.INDUCTIVE if fields.get("level") == Level.INDUCTIVE else Level.DEDUCTIVE
    return Claim(
        text=text if isinstance(text := fields.get("text"), str) else "",
        cites=numbers_of(fields.get(cites)),
        level=Level.EXPLICIT if stated else inference,
        kind=Kind(fields["kind"]) if fields.get("kind") in list(Kind) else Kind.FACT,
    )
