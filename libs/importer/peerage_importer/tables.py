"""The rows of a CSV or TSV file, each with the line on which it starts."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from peerage_importer.records import Json, UnreadableSource
from peerage_importer.streams import MAX_RECORD_CHARS

TITLE_ROWS = 20


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def column_name(name: str) -> str:
    """Case, spaces and punctuation do not matter."""
    return _folded(name) if len(name) < 100 else ""


def find_header(opening: Sequence[str], needed: Sequence[Sequence[str]]) -> Header | None:
    """The first line that some delimiter makes into one name from each of the `needed` lists."""
    for number, line in enumerate(opening, start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter), [])
            if all(set(map(column_name, cells)) & set(names) for names in needed):
                return Header(number, delimiter, [cell.strip() for cell in cells])
    return None


def rows(lines: Iterator[str], header: Header) -> Iterator[tuple[str, Json]]:
    csv.field_size_limit(MAX_RECORD_CHARS)
    width, again = len(header.names), list(map(column_name, header.names))
    below = islice(lines, header.line, None)
    split = _tabbed if header.delimiter == "\t" else _quoted
    for line, row in split(below, header):
        cells = [cell.strip().replace("\r\n", "\n").replace("\r", "\n") for cell in row]
        if any(cells[width:]):
            raise UnreadableSource(
                f"line {line} has more cells than the header; "
                f"quote text that holds {header.delimiter!r}"
            )
        if any(cells) and list(map(column_name, cells[:width])) != again:
            found = dict(zip(header.names, cells, strict=False))
            yield f"line {line}", dict.fromkeys(header.names, "") | found


def _quoted(lines: Iterator[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for row in reader:
            yield line, row
            line = header.line + reader.line_num + 1
    except csv.Error as problem:
        raise UnreadableSource(f"line {line}: {problem}; check its quotation marks") from None


def _tabbed(lines: Iterator[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """A spreadsheet quotes the cells of a TSV file, and most programs do not."""
    line = header.line + 1
    for run in _runs(lines, len(header.names) - 1):
        try:
            yield from list(_quoted(iter(run), header._replace(line=line - 1)))
        except UnreadableSource:
            yield from ((at, text.split("\t")) for at, text in enumerate(run, start=line))
        line += len(run)


def _runs(lines: Iterator[str], tabs_in_a_row: int) -> Iterator[list[str]]:
    """An open quotation mark takes in the next line, unless both are whole rows by themselves."""
    run: list[str] = []
    tabs = quotes = 0
    for line in lines:
        # The tabs of an indented line of text divide no cells.
        both_whole = min(tabs, line.lstrip("\t").count("\t")) >= tabs_in_a_row
        if run and (quotes % 2 == 0 or both_whole):
            yield run
            run, tabs, quotes = [], 0, 0
        run.append(line)
        tabs, quotes = tabs + line.count("\t"), quotes + line.count('"')
    yield run


@lru_cache(maxsize=256)
def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
