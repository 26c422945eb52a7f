"""Reads one memory of a Mem0 export as a fact."""

from collections.abc import Iterator

from peerage_importer.fields import spoken
from peerage_importer.records import Fact, ImportOptions, Json, Record, Skip, legal_id
from peerage_importer.times import moment


def read(memory: Json, options: ImportOptions) -> Iterator[Record]:
    if not (text := spoken(memory.get("memory") or memory.get("data"))):
        yield Skip("empty memory")
        return
    peer = legal_id(memory.get("user_id") or memory.get("agent_id") or options.user)
    # An update rewrites the text, so the wording holds from then.
    at = moment(memory.get("updated_at") or memory.get("created_at"), options)
    yield Fact(peer, peer, text, at, moment(memory.get("expiration_date"), options))
