"""Masks the secrets in metadata, where agents keep a tool call's arguments."""

import json
import re
from typing import Any

from peerage_domain.text.secrets import MASK, mask_secrets, may_hold_secret

# Enough of a key's end to hold the name of a secret.
_NAME_CHARS = 40
_SHORTEST_SECRET = 4
_ESCAPE = re.compile(r"\\(?:u....|.)")


def mask_metadata(checked: str) -> str:
    """Takes and returns a JSON object. Keys, numbers and the structure stay as they are."""
    # An escape, as in "\npin", can hide where a word starts.
    if checked == "{}" or not may_hold_secret(f"{checked} {_ESCAPE.sub(' ', checked)}"):
        return checked
    return json.dumps(_masked("", json.loads(checked)), ensure_ascii=False)


def _masked(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(key[-_NAME_CHARS:], item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(name, item) for item in value]
    if not isinstance(value, str) or len(value) < _SHORTEST_SECRET:
        return value
    if (masked := mask_secrets(value)) != value:
        return masked
    named = f'"{name}": "{value}"'
    return value if mask_secrets(named) == named else MASK
