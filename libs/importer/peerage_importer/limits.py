"""Fits records to the API's limits, so that one odd record cannot stop an import."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from peerage_domain import validation
from peerage_domain.errors import InvalidArgument
from peerage_importer.records import Fact, Json, Profile, Record, Skip, Thread, Turn

# In any script, this stays under a conclusion's 8,192 tokens.
MAX_FACT_BYTES = 8192


def fitted(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        if not all(0 < len(name) <= validation.MAX_ID_CHARS for name in _ids(record)):
            yield Skip(f"id that is blank or over {validation.MAX_ID_CHARS} characters")
            continue
        if isinstance(record, Turn | Thread | Profile) and not _fits(record.metadata):
            yield Skip("metadata past the limits (its record is kept)")
            record = replace(record, metadata={})
        if isinstance(record, Turn):
            content = validation.clean_text(record.content)
            for piece in _pieces(content, validation.MAX_MESSAGE_CHARS):
                yield replace(record, content=piece)
        elif isinstance(record, Fact):
            content = validation.clean_text(record.content)
            most = MAX_FACT_BYTES if content.isascii() else MAX_FACT_BYTES // 4
            yield from (replace(record, content=p) for p in _pieces(content, most) if p.strip())
        elif not isinstance(record, Skip) or record.count:
            yield record


def _ids(record: Record) -> list[str]:
    names = (getattr(record, field, None) for field in ("session", "peer", "observer", "observed"))
    return [*(name for name in names if name is not None), *getattr(record, "members", ())]


def _fits(metadata: Json) -> bool:
    try:
        validation.clean_metadata("metadata", json.dumps(metadata))
    except (InvalidArgument, RecursionError):
        return False
    return True


def _pieces(text: str, most: int) -> Iterator[str]:
    """Cut at the widest break in the second half of each piece. Together they are the text."""
    start = 0
    while len(text) - start > most:
        breaks = (text.rfind(gap, start + most // 2, start + most) for gap in ("\n\n", "\n", " "))
        end = next((found + 1 for found in breaks if found > 0), start + most)
        yield text[start:end]
        start = end
    yield text[start:]
