"""Masks the secrets in metadata, where agents keep a tool call's arguments."""

import json
from typing import Any

from peerage_domain.masking import MASK, mask_secrets

# Enough of a key's end to hold the name of a secret.
_NAME_CHARS = 40


def mask_metadata(checked: str) -> str:
    """Takes and returns a JSON object. Keys, numbers and the structure stay as they are."""
    if checked == "{}":
        return checked
    return json.dumps(_masked("", json.loads(checked)), ensure_ascii=False)


def _masked(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(key[-_NAME_CHARS:], item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(name, item) for item in value]
    if not isinstance(value, str):
        return value
    if (masked := mask_secrets(value)) != value:
        return masked
    named = f'"{name}": "{value}"'
    return value if mask_secrets(named) == named else MASK
