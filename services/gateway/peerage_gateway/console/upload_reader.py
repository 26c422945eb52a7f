"""Reads a file that was uploaded for import. These functions run in a child process."""

import pickle
from collections.abc import Iterator
from pathlib import Path

from peerage_importer.records import Fact, ImportOptions, Record, Skip, Turn, UnreadableSource
from peerage_importer.sources import Source
from peerage_importer.stats import SourceStats

# The server holds an upload's records in memory. `peerage import` streams them, so it has no limit.
MAX_RECORDS = 50_000
MAX_TEXT_CHARS = 32_000_000
_MAX_NAME_BYTES = 200


def stats_of(folder: Path, name: str, data: bytes, options: ImportOptions) -> SourceStats:
    stats = SourceStats()
    for record in _read(folder, name, data, options):
        stats.add(record)
    stats.require_records()
    return stats


def pickled_records(folder: Path, name: str, data: bytes, options: ImportOptions) -> bytes:
    """The records are pickled, so that the server can unpickle them off the event loop."""
    return pickle.dumps([r for r in _read(folder, name, data, options) if not isinstance(r, Skip)])


def _read(folder: Path, name: str, data: bytes, options: ImportOptions) -> Iterator[Record]:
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
                raise UnreadableSource(
                    f"{path.name} holds over {MAX_RECORDS:,} records or {MAX_TEXT_CHARS:,} "
                    "characters; give it to `peerage import`, which has no such limit"
                )
            yield record
    except UnreadableSource as problem:
        raise UnreadableSource(str(problem).replace(f"{path.parent}/", "")) from None


def _file_name(given: str) -> str:
    """The readers tell a file's type by its name, and may name a session after it."""
    name = given.replace("\\", "/").rpartition("/")[2]
    name = name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore")
    return name if name.strip(".") else "upload"
