"""Distinguishes a citation, as in "Oslo [1]", from an index in code, as in `arr[1]`."""

import re

_FENCE = "```"
_INDEXED = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(?:\[\d+\])*\Z")
_LONGEST_NAME = 80


def ends_in_code(text: str) -> bool:
    """Whether Markdown's fenced or inline code is still open at the end of the text."""
    last_line = text[text.rfind("\n") + 1 :].rpartition(_FENCE)[2]
    return bool(text.count(_FENCE) % 2 or last_line.count("`") % 2)


def name_ending(text: str) -> str:
    """The identifier that the text ends with, which a "[1]" after it could be indexing."""
    found = _INDEXED.search(text[-_LONGEST_NAME:])
    return found[1] if found else ""
