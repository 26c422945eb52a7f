"""Finds the files behind a path, and the reader for each record by the record's shape."""

import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import IO, Any

from peerage_cli.importing import streams
from peerage_cli.importing.readers import chatgpt, claude, claude_code, hermes, mem0, plain
from peerage_cli.importing.records import Json, Options, Record, Skip, Unreadable

_TABLES = (".csv", ".tsv", ".txt")
_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (".json", *_LINES, ".csv", ".tsv", ".zip")
# Folders beside a Claude Code transcript, and those that an archiver adds.
_NOT_SESSIONS = {"subagents", "tool-results", "__MACOSX"}
_ENTRIES_TO_TELL_BY = 20


def files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    of_hermes = [path / "state.db", *(path / "memories" / name for name in hermes.MEMORY_FILES)]
    if found := [file for file in of_hermes if file.is_file()]:
        return found
    root = path / "projects" if any(path.glob("projects/*/*.jsonl")) else path
    names = [str(file.relative_to(root)) for file in root.rglob("*") if file.is_file()]
    return [root / name for name in _wanted(names)]


def read(path: Path, options: Options) -> Iterator[Record]:
    with _blaming(str(path)):
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise Unreadable("save the sheet as CSV first")
        if path.suffix.lower() == ".db":
            yield from hermes.read_database(path, options)
        elif path.suffix.lower() == ".zip":
            yield from _read_archive(path, options)
        else:
            with path.open("rb") as file:
                yield from _read_file(file, path, options)


def _wanted(names: list[str]) -> list[str]:
    """Beside an export or a transcript, other JSON is settings, and is left out."""
    paths = [
        path
        for path in sorted(map(PurePath, names))
        if path.suffix.lower() in _SUFFIXES
        and not any(part in _NOT_SESSIONS or part.startswith(".") for part in path.parts)
    ]
    exported = [p for p in paths if p.match("conversations*.json") or p.name == "memories.json"]
    transcripts = [p for p in paths if p.suffix == ".jsonl" and len(p.stem) == 36]
    tables = [p for p in paths if p.suffix.lower() in _TABLES]
    chosen = [*exported, *transcripts]
    return [path.as_posix() for path in ([*chosen, *tables] if chosen else paths)]


def _read_archive(path: Path, options: Options) -> Iterator[Record]:
    with zipfile.ZipFile(path) as archive:
        members = {PurePath(m.filename).as_posix(): m for m in archive.infolist()}
        for name in _wanted(list(members)):
            if name.lower().endswith(".zip") or members[name].flag_bits & 1:
                raise Unreadable(f"{name} is zipped again or encrypted; unpack the archive first")
            with _blaming(name), archive.open(members[name]) as file:
                yield from _read_file(file, PurePath(name), options)


def _read_file(file: IO[bytes], path: PurePath, options: Options) -> Iterator[Record]:
    text, suffix = streams.decoded(file, options.encoding), path.suffix.lower()
    if (name := path.stem.upper() + suffix) in hermes.MEMORY_FILES:
        return hermes.read_notes(name, "".join(streams.lines(text)), options)
    if suffix in _TABLES:
        return _read_values(plain.table_rows(streams.lines(text)), path, options)
    if suffix in _LINES and not text.peek(1).startswith(b"["):
        return _read_values(streams.json_lines(text), path, options)
    if suffix in (".json", *_LINES):
        return _read_values(streams.json_records(text), path, options)
    raise Unreadable(f"its type is unknown; the name must end in {', '.join(_SUFFIXES)} or .db")


def _read_values(
    values: Iterator[tuple[str, Any]], path: PurePath, options: Options
) -> Iterator[Record]:
    opening = list(islice(values, _ENTRIES_TO_TELL_BY if path.suffix.lower() in _LINES else 0))
    values = chain(opening, values)
    if any(isinstance(value, dict) and claude_code.is_entry(value) for _, value in opening):
        yield from _read_transcript(values, path, options)
        return
    for where, value in values:
        with _blaming(where):
            for record in _read_value(value, path.stem, where, options):
                yield _placed(record, path, where)


def _read_transcript(
    values: Iterator[tuple[str, Any]], path: PurePath, options: Options
) -> Iterator[Record]:
    broken: list[Record] = []

    def entries() -> Iterator[Json]:
        for where, value in values:
            if isinstance(value, dict):
                yield value
            else:
                broken.append(_placed(Skip("line that is not JSON"), path, where))

    yield from claude_code.read(entries(), path.stem, options)
    yield from broken


def _read_value(value: Any, stem: str, where: str, options: Options) -> Iterator[Record]:
    match value:
        case Skip():
            yield value
        case {"mapping": _}:
            yield from chatgpt.read(value, options)
        case {"chat_messages": _}:
            yield from claude.read(value, options)
        case {"conversations_memory": _}:
            yield from claude.read_memories(value, options)
        case {"messages": list(), "started_at": _}:
            yield from hermes.read_exported(value, options)
        case {"messages": list()}:
            yield from plain.read_nested(value, f"{stem}-{where.split()[-1]}", options)
        case {"memory": _} | {"data": str(), "hash": _} if not plain.has_content(value):
            yield from mem0.read(value, options)
        case {"results": list(page)}:
            for memory in page:
                yield from _read_value(memory, stem, where, options)
        case dict():
            yield from plain.read(value, stem, options)
        case _:
            yield Skip("value that is not an object")


def _placed(record: Record, path: PurePath, where: str) -> Record:
    return replace(record, where=f"{path.name}, {where}") if isinstance(record, Skip) else record


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        advice = "pass its encoding, as in --encoding windows-1252"
        raise Unreadable(f"{place}: the text is not valid in its encoding; {advice}") from None
    except sqlite3.Error as problem:
        raise Unreadable(f"{place}: not a Hermes state.db that can be read ({problem})") from None
    except OSError as problem:
        raise Unreadable(f"{place}: {problem.strerror or problem}") from None
    except (Unreadable, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as problem:
        raise Unreadable(f"{place}: {problem}") from None
