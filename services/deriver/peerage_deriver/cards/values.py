"""Reads the value of a typed card slot from what a model wrote."""

import math
from datetime import date
from typing import TypeAlias

from peerage_domain.text.words import one_line

SlotValue: TypeAlias = str | float | bool

MAX_VALUE_CHARS = 200
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_BLANKS = frozenset({"", "...", "unknown", "none", "null", "n/a"})


def slot_value(slot_type: str, written: str) -> SlotValue | None:
    """None if it is not of that type. For a list, this is one item."""
    text = one_line(written)
    if text.casefold() in _BLANKS or len(text) > MAX_VALUE_CHARS:
        return None
    try:
        match slot_type:
            case "boolean":
                return _BOOLEANS.get(text.casefold())
            case "number":
                return number if math.isfinite(number := float(text)) else None
            case "date":
                return date.fromisoformat(text).isoformat()
    except ValueError:
        return None
    return text
