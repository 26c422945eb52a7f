"""Parses the JSON that a model wrote, and repairs it if that can be done cheaply."""

import json
import re
from contextlib import suppress
from typing import Any

import json_repair

MAX_REPAIRED_CHARS = 50_000
# The library reads the text again for each bracket that is left open, as a looping model's are.
MAX_OPEN_BRACKETS = 32

_BRACKET = re.compile(r"[][(){}]")
_CLOSING = {"[": "]", "(": ")", "{": "}"}


def loads_leniently(text: str) -> Any:
    """Raises ValueError or RecursionError."""
    with suppress(ValueError):
        return json.loads(text)
    if len(text) > MAX_REPAIRED_CHARS or _leaves_too_many_open(text):
        raise ValueError("too damaged to repair")
    return json_repair.loads(text, skip_json_loads=True)


def _leaves_too_many_open(text: str) -> bool:
    awaited: list[str] = []
    for bracket in _BRACKET.findall(text):
        if bracket in _CLOSING:
            awaited.append(_CLOSING[bracket])
        elif bracket in awaited:
            del awaited[len(awaited) - 1 - awaited[::-1].index(bracket) :]
        if len(awaited) > MAX_OPEN_BRACKETS:
            return True
    return False
