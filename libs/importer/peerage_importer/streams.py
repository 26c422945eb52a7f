"""Reads files a piece at a time, so that memory follows the largest record and not the file."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from io import BufferedReader, RawIOBase, TextIOWrapper
from typing import IO, Any

import ijson
import webencodings

from peerage_importer.fields import object_of
from peerage_importer.records import Skip, UnreadableSource

MAX_DEPTH = 100
MAX_RECORD_CHARS = 64 * 1024 * 1024
# The items of an array under one of these keys are records, and are read one at a time.
_WRAPPERS = ("conversations", "results", "records", "memories", "data")
_TOO_LARGE = "one record is over 64 MiB; split it"
# yajl scans an unfinished string again with each read, so reads are large.
_READ_BYTES = 1024 * 1024
_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_PAIR_BYTES = 12

_Events = Iterator[tuple[str, Any]]


class Envelope(dict[str, Any]):
    """What is left of an object once its wrapped arrays are read. It may be a record too."""


class _Utf8(RawIOBase):
    """A file's text as UTF-8. A byte order mark overrules `encoding`."""

    def __init__(self, file: IO[bytes], encoding: str) -> None:
        chunks = iter(partial(file.read, 65_536), b"")
        self._texts, _ = webencodings.iter_decode(chunks, encoding, errors="strict")
        self._rest = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._rest or next(self._texts, "").encode()
        piece, self._rest = data[: len(buffer)], data[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)


class _Parsable:
    """JSON with no escape for half a surrogate pair, which chat exports hold and yajl refuses."""

    def __init__(self, file: BufferedReader) -> None:
        self._file = file
        self.record_bytes = 0

    def read(self, size: int) -> bytes:
        data = bytearray(self._counted(size))
        while b"\\" in data[-_PAIR_BYTES:] and (more := self._counted(1024)):
            data += more
        return _ESCAPE.sub(lambda found: found[1] or rb"\ufffd", bytes(data))

    def _counted(self, size: int) -> bytes:
        data = self._file.read(size)
        self.record_bytes += len(data)
        if self.record_bytes > MAX_RECORD_CHARS:
            raise UnreadableSource(_TOO_LARGE)
        return data


def decoded(file: IO[bytes], encoding: str) -> BufferedReader:
    return BufferedReader(_Utf8(file, encoding))


def lines(file: BufferedReader) -> Iterator[str]:
    text = TextIOWrapper(file, "utf-8", newline="")
    while line := text.readline(MAX_RECORD_CHARS):
        if len(line) == MAX_RECORD_CHARS:
            raise UnreadableSource(_TOO_LARGE)
        yield line


def json_lines(file: BufferedReader) -> Iterator[tuple[str, Any]]:
    """Each value with its place. A transcript that is being written ends in half a line."""
    for number, line in enumerate(lines(file), start=1):
        if line := line.strip().lstrip("\ufeff").removesuffix(","):
            try:
                yield f"line {number}", json.loads(line)
            except (ValueError, RecursionError):
                yield f"line {number}", Skip("line that is not JSON")


def json_records(file: BufferedReader) -> Iterator[tuple[str, Any]]:
    """The items of a top-level or wrapped array, or else the top-level values."""
    source = _Parsable(file)
    events = ijson.basic_parse(source, buf_size=_READ_BYTES, multiple_values=True)
    number = 0
    try:
        for number, value in enumerate(_top_level(events), start=1):
            source.record_bytes = 0
            yield f"record {number}", value
    except ijson.JSONError as problem:
        cause = str(problem).splitlines()[0].partition("\\n")[0][:100].rstrip(".")
        raise UnreadableSource(f"record {number + 1} is not valid JSON ({cause})") from None


def unwrapped(value: Any) -> Iterator[Any]:
    """What `json_records` makes of a top-level object, for one that is already built."""
    keys = [key for key in _WRAPPERS if isinstance(object_of(value).get(key), list)]
    for key in keys:
        yield from value[key]
    yield Envelope({key: value[key] for key in value if key not in keys}) if keys else value


def _top_level(events: _Events) -> Iterator[Any]:
    for event, value in events:
        if event == "start_array":
            yield from _items(events)
        elif event == "start_map":
            yield from _unwrapped(events)
        else:
            yield value


def _items(events: _Events) -> Iterator[Any]:
    for event, value in events:
        if event == "end_array":
            return
        yield _built(event, value, events)


def _unwrapped(events: _Events) -> Iterator[Any]:
    fields, wrapper = {}, False
    for event, key in events:
        if event == "end_map":
            break
        opening, value = next(events)
        if opening == "start_array" and key in _WRAPPERS:
            wrapper = True
            yield from _items(events)
        else:
            fields[key] = _built(opening, value, events)
    yield Envelope(fields) if wrapper else fields


def _built(event: str, value: Any, events: _Events) -> Any:
    """ijson's own `items` sets no limit, and its memory grows with the square of the depth."""
    builder, depth = ijson.ObjectBuilder(), 0
    while True:
        builder.event(event, float(value) if isinstance(value, Decimal) else value)
        if event in ("start_map", "start_array"):
            depth += 1
        elif event in ("end_map", "end_array"):
            depth -= 1
        if depth > MAX_DEPTH:
            raise UnreadableSource(f"a record is nested over {MAX_DEPTH} levels deep")
        if not depth:
            return builder.value
        event, value = next(events)
