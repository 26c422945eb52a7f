"""Reads one uploaded file whole. A server runs these functions in a child process."""

import pickle
from collections.abc import Iterator
from pathlib import Path

from peerage_importer.records import Fact, Options, Record, Skip, Turn, Unreadable
from peerage_importer.sources import Source
from peerage_importer.survey import Survey

# The server holds all of an upload's records while it writes them. The command holds none.
MAX_RECORDS = 50_000
MAX_TEXT_CHARS = 32_000_000
_MAX_NAME_BYTES = 200


def survey_of(folder: Path, name: str, data: bytes, options: Options) -> Survey:
    survey = Survey()
    for record in _read(folder, name, data, options):
        survey.add(record)
    survey.require_records()
    return survey


def packed_records(folder: Path, name: str, data: bytes, options: Options) -> bytes:
    """Packed, so that the server chooses where to spend the time that `unpacked` takes."""
    return pickle.dumps([r for r in _read(folder, name, data, options) if not isinstance(r, Skip)])


def unpacked(packed: bytes) -> list[Record]:
    records: list[Record] = pickle.loads(packed)
    return records


def _read(folder: Path, name: str, data: bytes, options: Options) -> Iterator[Record]:
    # A folder down, because the Hermes reader looks for settings above a file.
    path = folder / "upload" / _file_name(name)
    path.parent.mkdir()
    path.write_bytes(data)
    count = chars = 0
    try:
        for record in Source.of_paths([path], options).read():
            count += not isinstance(record, Skip)
            chars += len(record.content) if isinstance(record, Turn | Fact) else 0
            if count > MAX_RECORDS or chars > MAX_TEXT_CHARS:
                raise Unreadable(
                    f"{path.name} holds over {MAX_RECORDS:,} records or {MAX_TEXT_CHARS:,} "
                    "characters; give it to `peerage import`, which has no such limit"
                )
            yield record
    except Unreadable as problem:
        raise Unreadable(str(problem).replace(f"{path.parent}/", "")) from None


def _file_name(given: str) -> str:
    """The readers tell a file's type by its name, and may name a session after it."""
    name = given.replace("\\", "/").rpartition("/")[2]
    name = name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore")
    return name if name.strip(".") else "upload"
