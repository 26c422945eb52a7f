"""A memory of Mem0: a fact, where other sources hold conversations."""

from collections.abc import Iterator

from peerage_importer.records import Fact, Json, Options, Record, Skip, legal_id, spoken
from peerage_importer.times import moment


def read(memory: Json, options: Options) -> Iterator[Record]:
    if not (text := spoken(memory.get("memory") or memory.get("data"))):
        yield Skip("empty memory")
        return
    peer = legal_id(memory.get("user_id") or memory.get("agent_id") or options.user)
    # An update rewrites the text, so the wording holds from then.
    at = moment(memory.get("updated_at") or memory.get("created_at"), options)
    yield Fact(peer, peer, text, at, moment(memory.get("expiration_date"), options))
