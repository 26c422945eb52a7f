"""Finds the parts of a message that are not its author's own words."""

import re

_FOREIGN = re.compile(
    r"""
      ```.*?(?:```|\Z)
    | <memory-context>.*?(?:</memory-context>|\Z)
    | ^>[^\n]*
    | :\s{0,3}["“][^"”]{20,}(?:["”]|\Z)
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def foreign_spans(content: str, ignore_patterns: tuple[str, ...] = ()) -> list[tuple[int, int]]:
    """In order of their starts. They may overlap."""
    return [match.span() for match in _FOREIGN.finditer(content)]
