"""Masks secrets in text before it is stored."""

import re

MASK = "[secret]"

_WELL_KNOWN = re.compile(
    r"\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|AKIA[A-Z0-9]{16}|xox[abprs]-[\w-]{10,})"
)
_ASSIGNED = re.compile(r"\b([A-Z][A-Z0-9_]{0,60}(?:TOKEN|SECRET|PASSWORD|KEY)=)\S+")


def mask_secrets(text: str) -> str:
    return _ASSIGNED.sub(rf"\1{MASK}", _WELL_KNOWN.sub(MASK, text))
