"""The pieces of Markdown that the generated pages share."""

import re
from collections.abc import Iterable, Sequence


def page(title: str, source: str, parts: Iterable[str]) -> str:
    notice = f"<!-- Generated from {source}. Edit the source, then run `make docs`. -->"
    return "\n\n".join([notice, f"# {title}", *filter(None, parts)]) + "\n"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    lines = [_row(row) for row in rows]
    return "\n".join([_row(headings), "|---" * len(headings) + "|", *lines]) if lines else ""


def prose(text: str) -> str:
    """Outside backticks, `<token>` would be taken for HTML and `~` for a strikethrough."""
    return re.sub(r"(`[^`]*`)|[<~]", lambda found: found[1] or f"\\{found[0]}", text.strip())


def one_line(text: str) -> str:
    return " ".join(text.split())


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.) ", one_line(text))[0]


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(one_line(cell).replace("|", "\\|") for cell in cells) + " |"
