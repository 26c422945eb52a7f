"""Prints text, tables and JSON. Users' text is escaped, so it is never markup or a control code."""

import json
import re
from collections.abc import Iterable
from typing import Any

import typer
from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

# Control characters but newline and tab, direction overrides, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def console(*, stderr: bool = False) -> Console:
    return Console(markup=False, emoji=False, highlight=False, stderr=stderr)


def show(*parts: RenderableType) -> None:
    out = console()
    for part in parts:
        out.print(plain(part) if isinstance(part, str) else part)


def table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    """A column named "Id" is never wrapped, so that it can be copied."""
    columns = (Column(name, overflow="fold", no_wrap=name == "Id") for name in headers)
    grid = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return grid


def show_json(value: Any) -> None:
    """API messages in it are written as the JSON routes write them."""
    typer.echo(json.dumps(value, indent=2, default=_message_as_json))


def _message_as_json(message: Any) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(message, always_print_fields_with_no_presence=True)
