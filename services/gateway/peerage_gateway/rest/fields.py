"""The fields that many requests share."""

import json
from typing import Annotated, Any

from fastapi import Header
from pydantic import AfterValidator, BaseModel, Field

from peerage_domain.errors import LimitExceeded
from peerage_domain.validation import MAX_ID_CHARS

SCOPE_PREFIX = "scope."


def _not_a_scope(peer: str) -> str:
    if peer.startswith(SCOPE_PREFIX):
        raise ValueError(f"ids that start with {SCOPE_PREFIX!r} name scopes; use a peer's id")
    return peer


JsonObject = dict[str, Any]
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_CHARS)]
PeerId = Annotated[Id, AfterValidator(_not_a_scope)]
# Clients send an empty one to mean the peer itself.
Target = Annotated[str, AfterValidator(_not_a_scope)] | None
ScopeId = Annotated[str, Field(min_length=1, max_length=MAX_ID_CHARS - len(SCOPE_PREFIX))]
UpToHundred = Annotated[int, Field(ge=1, le=100)]
Distance = Annotated[float, Field(ge=0, le=1)]
IdempotencyKey = Annotated[
    str, Header(description="Reuse it on a retry, within 24 hours, and the write counts once.")
]


class Filtered(BaseModel):
    filters: JsonObject | None = None


def json_text(value: JsonObject | None) -> str | None:
    try:
        return None if value is None else json.dumps(value, ensure_ascii=False)
    except RecursionError:
        raise LimitExceeded("The body is nested too deeply; flatten it.") from None


def filter_in(body: Filtered | None) -> str:
    return (body and json_text(body.filters)) or ""
