"""Finds the files to import under a path, and picks a reader for each record by its shape."""

import os
import sqlite3
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import IO, Any

from peerage_importer import streams, tables
from peerage_importer.limits import fitted
from peerage_importer.readers import chatgpt, claude, claude_code, hermes, mem0, plain, text_chat
from peerage_importer.readers.chatgpt_deletions import without_deleted
from peerage_importer.records import ImportOptions, Json, Record, Skip, UnreadableSource

_TABLES = (".csv", ".tsv")
# A table, if it has a header, or else a transcript. In a folder only WhatsApp's are read.
_TEXTS = (".txt", ".md")
_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (".json", *_LINES, ".csv", ".tsv", ".zip")
_EXPORTED = ("conversations*.json", "memories.json", "memories/*.json")
_WHATSAPP = ("_chat.txt", "WhatsApp*.txt")
# Folders beside a Claude Code transcript.
_NOT_SESSIONS = {"subagents", "tool-results"}
_UUID_CHARS = 36
_ENTRIES_TO_DETECT = 20
_MARKS_OF_A_RECORD = {"messages", "mapping", "chat_messages", "conversations_memory", "memory"}


@dataclass(frozen=True, slots=True)
class Source:
    read: Callable[[], Iterator[Record]]
    # Changes whenever the records do. None if that cannot be known, as for a live database.
    identity: object

    @classmethod
    def of_paths(cls, paths: list[Path], options: ImportOptions) -> "Source":
        found = [files_of(path) for path in paths]
        files = [file for wanted, _ in found for file in wanted]
        states = [(f.resolve(), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
        live = any(file.suffix == ".db" for file in files)

        def read_all() -> Iterator[Record]:
            records = (record for file in files for record in read(file, options))
            return fitted(without_deleted(chain(*(others for _, others in found), records)))

        return cls(read_all, None if live else (states, options))

    @classmethod
    def of_honcho(cls, url: str, workspace: str, options: ImportOptions) -> "Source":
        from peerage_importer.readers import honcho

        key = os.environ.get("HONCHO_API_KEY", "").strip()
        return cls(lambda: fitted(honcho.read(url, workspace, key, options)), None)


def files_of(path: Path) -> tuple[list[Path], list[Skip]]:
    """The files to read, and a count of those that are passed over."""
    if not path.is_dir():
        return [path], []
    notes = path if path.name == "memories" and not any(path.glob("*.json")) else path / "memories"
    of_hermes = [path / "state.db", *(notes / name for name in hermes.MEMORY_FILES)]
    if found := [file for file in of_hermes if file.is_file()]:
        return found, []
    root = path / "projects" if any(path.glob("projects/*/*.jsonl")) else path
    wanted, others = _wanted([str(f.relative_to(root)) for f in root.rglob("*") if f.is_file()])
    return [root / name for name in wanted], others


def read(path: Path, options: ImportOptions) -> Iterator[Record]:
    if home := hermes.home_of(path):
        options = hermes.with_provider_ids(home, options)
    with _errors_at(str(path)):
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise UnreadableSource("save the sheet as CSV first")
        if path.suffix.lower() == ".db":
            yield from hermes.read_database(path, options)
        elif path.suffix.lower() == ".zip":
            yield from _read_archive(path, options)
        else:
            with path.open("rb") as file:
                yield from _read_file(file, path, options)


def _wanted(names: list[str]) -> tuple[list[str], list[Skip]]:
    paths = [p for p in sorted(map(PurePath, names)) if not any(map(_is_hidden, p.parts))]
    beside_export = any(_is_exported(path) for path in paths)
    grouped = defaultdict(list)
    for path in paths:
        grouped[_skip_reason(path, beside_export)].append(path.as_posix())
    wanted = grouped.pop("", [])
    return wanted, [Skip(reason, len(files), files[0]) for reason, files in grouped.items()]


def _is_hidden(part: str) -> bool:
    return part.startswith(".") or part == "__MACOSX"


def _is_exported(path: PurePath) -> bool:
    of_claude_code = path.suffix == ".jsonl" and len(path.stem) == _UUID_CHARS
    return of_claude_code or any(map(path.match, _EXPORTED))


def _skip_reason(path: PurePath, beside_export: bool) -> str:
    if _NOT_SESSIONS.intersection(path.parts):
        return "subagent's or tool's file"
    if any(map(path.match, _WHATSAPP)):
        return ""
    if path.suffix.lower() not in _SUFFIXES:
        return "file of another type"
    # Such JSON is mostly the account's settings, or copies of messages with ratings.
    if beside_export and not _is_exported(path) and path.suffix.lower() not in _TABLES:
        return "other file beside an export (name it to import it)"
    return ""


def _read_archive(path: Path, options: ImportOptions) -> Iterator[Record]:
    with zipfile.ZipFile(path) as archive:
        members = {PurePath(m.filename).as_posix(): m for m in archive.infolist()}
        wanted, others = _wanted([name for name, member in members.items() if not member.is_dir()])
        yield from others
        for name in wanted:
            if name.lower().endswith(".zip") or members[name].flag_bits & 1:
                raise UnreadableSource(
                    f"{name} is zipped again or encrypted; unpack the archive first"
                )
            with _errors_at(name), archive.open(members[name]) as file:
                # Every chat that an iPhone exports has the same name inside its zip.
                named = f"{path.stem}.txt" if name == _WHATSAPP[0] else name
                yield from _read_file(file, PurePath(named), options)


def _read_file(file: IO[bytes], path: PurePath, options: ImportOptions) -> Iterator[Record]:
    text, suffix = streams.decoded(file, options.encoding), path.suffix.lower()
    if (name := path.stem.upper() + suffix) in hermes.MEMORY_FILES:
        return hermes.read_notes(name, "".join(streams.lines(text)), options)
    if suffix in (*_TABLES, *_TEXTS, ".json", *_LINES) and not text.peek(1):
        return iter([Skip("empty file", where=path.name)])
    if suffix in (*_TABLES, *_TEXTS):
        return _read_text(streams.lines(text), path, options)
    if suffix in _LINES and not text.peek(1).startswith(b"["):
        return _read_values(streams.json_lines(text), path, options)
    if suffix in (".json", *_LINES):
        return _read_values(streams.json_records(text), path, options)
    raise UnreadableSource(
        f"its type is unknown; the name must end in {', '.join(_SUFFIXES + _TEXTS)} or .db"
    )


def _read_text(lines: Iterator[str], path: PurePath, options: ImportOptions) -> Iterator[Record]:
    opening = list(islice(lines, tables.TITLE_ROWS))
    lines = chain(opening, lines)
    header = plain.header_in(opening)
    if header and not (
        path.suffix.lower() in _TEXTS and text_chat.resembles(opening, header.delimiter)
    ):
        return _read_values(tables.rows(lines, header), path, options)
    if path.suffix.lower() in _TABLES:
        raise UnreadableSource("found no header row; name one column `content` and one `peer`")
    return (_with_location(record, path) for record in text_chat.read(lines, path.stem, options))


def _read_values(
    values: Iterator[tuple[str, Any]], path: PurePath, options: ImportOptions
) -> Iterator[Record]:
    opening = list(islice(values, _ENTRIES_TO_DETECT if path.suffix.lower() in _LINES else 0))
    values = chain(opening, values)
    if any(isinstance(value, dict) and claude_code.is_entry(value) for _, value in opening):
        return _read_claude_code(values, path, options)
    return plain.separate_assistant(_read_each(values, path, options), options)


def _read_each(
    values: Iterator[tuple[str, Any]], path: PurePath, options: ImportOptions
) -> Iterator[Record]:
    for where, value in values:
        with _errors_at(where):
            for part in streams.unwrapped(value) if _may_wrap(value) else [value]:
                for record in _read_value(part, path.stem, where, options):
                    yield _with_location(record, path, where)


def _may_wrap(value: Any) -> bool:
    """An array in a message or a memory is its own data, and holds no further records."""
    return isinstance(value, dict) and ("messages" in value or not _is_record(value))


def _is_record(value: Json) -> bool:
    return bool(_MARKS_OF_A_RECORD & value.keys()) or plain.has_content(value)


def _read_claude_code(
    values: Iterator[tuple[str, Any]], path: PurePath, options: ImportOptions
) -> Iterator[Record]:
    broken: list[Record] = []

    def entries() -> Iterator[Json]:
        for where, value in values:
            if isinstance(value, dict):
                yield value
            else:
                broken.append(_with_location(Skip("line that is not JSON"), path, where))

    yield from claude_code.read(entries(), path.stem, options)
    yield from broken


def _read_value(value: Any, stem: str, where: str, options: ImportOptions) -> Iterator[Record]:
    match value:
        case streams.Envelope() if not _is_record(value):
            pass
        case {"peerage_export": _}:
            raise UnreadableSource(
                "give a Peerage export to `peerage import` by itself, unchanged and unpacked"
            )
        case {"mapping": _}:
            yield from chatgpt.read(value, options)
        case {"chat_messages": _}:
            yield from claude.read(value, options)
        case {"conversations_memory": _} | {"project_memories": dict()} | {"memory_files": list()}:
            yield from claude.read_memories(value, options)
        case {"messages": list(), "started_at": _}:
            yield from hermes.read_exported(value, options)
        case {"chats": {"list": list(chats)}}:  # All of a Telegram account.
            for chat in chats:
                yield from _read_value(chat, stem, where, options)
        case {"messages": list()}:
            yield from plain.read_nested(value, f"{stem}-{where.split()[-1]}", options)
        case {"memory": _} | {"data": str(), "hash": _} if not plain.has_content(value):
            yield from mem0.read(value, options)
        case dict():
            yield from plain.read(value, stem, options)
        case _:
            yield value if isinstance(value, Skip) else Skip("value that is not an object")


def _with_location(record: Record, path: PurePath, where: str = "") -> Record:
    if not isinstance(record, Skip):
        return record
    return replace(record, where=f"{path.name}, {where or record.where}")


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        advice = "pass its encoding, as in --encoding windows-1252"
        raise UnreadableSource(
            f"{place}: the text is not valid in its encoding; {advice}"
        ) from None
    except sqlite3.Error as problem:
        raise UnreadableSource(
            f"{place}: not a Hermes state.db that can be read ({problem})"
        ) from None
    except OSError as problem:
        raise UnreadableSource(f"{place}: {problem.strerror or problem}") from None
    except (
        UnreadableSource,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
    ) as problem:
        raise UnreadableSource(f"{place}: {problem}") from None
