"""Reads and writes an export file: one ExportEntry a line as JSON, gzipped if it ends in .gz."""

import gzip
import json
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import webencodings
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from peerage.v1.transfer_pb2 import ExportEntry
from peerage_domain.exports import VERSION
from peerage_importer import streams
from peerage_importer.records import UnreadableSource

_OPENING_BYTES = 4096


def is_export(path: Path) -> bool:
    if path.suffix == ".gz":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        opening, _ = webencodings.decode(file.readline(_OPENING_BYTES), "utf-8")
    return '"peerage_export":' in opening


def write(path: Path, entries: Iterable[ExportEntry]) -> Counter[str]:
    """The file appears only once it is whole, and only its owner may read it."""
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".peerage-") as folder:
        draft = Path(folder) / path.name
        draft.touch(0o600)
        with _open(draft, "wb") as file:
            for entry in entries:
                fields = MessageToDict(entry, preserving_proto_field_name=True)
                file.write(json.dumps(fields, ensure_ascii=False).encode() + b"\n")
                counts[kind_of(entry)] += 1
        draft.replace(path)
    return counts


def read(path: Path) -> Iterator[ExportEntry]:
    """The entries between the header and the end. It raises if the file is not whole."""
    try:
        with _open(path, "rb") as file:
            yield from _framed(streams.json_lines(streams.decoded(file, "utf-8")))
    except (UnreadableSource, gzip.BadGzipFile, zlib.error, EOFError, UnicodeError) as problem:
        raise UnreadableSource(f"{path}: {problem}") from None


def kind_of(entry: ExportEntry) -> str:
    return entry.WhichOneof("kind") or ""


def _framed(lines: Iterator[tuple[str, Any]]) -> Iterator[ExportEntry]:
    match next(lines, None):
        case _, {"peerage_export": {"version": version}} if str(version) != str(VERSION):
            raise UnreadableSource(f"its version is {version}, not {VERSION}; upgrade Peerage")
        case _, {"peerage_export": {"version": _}}:
            pass
        case _:
            raise UnreadableSource("not a Peerage export; if it is another format, unpack it first")
    for count, (where, fields) in enumerate(lines):
        entry = _parsed(where, fields)
        if kind_of(entry) == "end":
            if entry.end.entry_count != count or next(lines, None):
                raise UnreadableSource("lines were added or removed; export it again")
            return
        yield entry
    raise UnreadableSource("the export is cut short; copy or export it again")


def _parsed(where: str, fields: Any) -> ExportEntry:
    damaged = UnreadableSource(f"{where} is damaged; copy or export the file again")
    try:
        entry = ParseDict(fields if isinstance(fields, dict) else {}, ExportEntry())
    except (ParseError, TypeError, ValueError):
        raise damaged from None
    if kind_of(entry) in ("", "peerage_export"):
        raise damaged
    return entry


def _open(path: Path, mode: str) -> Any:
    return gzip.open(path, mode, compresslevel=6) if path.suffix == ".gz" else path.open(mode)
