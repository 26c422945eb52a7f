"""A new table must be put in the export, or be left out of it on purpose."""

import re
from importlib.resources import files

LEFT_OUT = {
    "keys": "Credentials belong to one server.",
    "revoked_tokens": "Credentials belong to one server.",
    "webhooks": "A copy must not call the original's receivers.",
    "deliveries": "They belong to webhooks.",
    "usage": "A ledger of what this server spent.",
    "edits": "Only this server can undo its edits. Each belief's history is exported.",
    "edited_beliefs": "They belong to edits.",
    "erasures": "Receipts. The hashes of what they forgot are exported.",
    "drafts": "The console's forms last an hour.",
    "events": "An outbox.",
    "requests": "Request ids last a day.",
    "cached_answers": "A cache.",
    "answers": "Standing questions are asked again.",
    "index_collections": "The index is rebuilt.",
    "index_rebuilds": "The index is rebuilt.",
    "index_slots": "The index is rebuilt.",
    "dropped_conclusions": "Work for the index.",
    "familiarity": "Scores of this server's embedder, which only order a dream's reading.",
    "ungrounded_counts": "A statistic of this server's model.",
    "model_records": "A statistic of this server's models.",
    "rereads": "Work for a model. The sentences that stand in meanwhile are exported.",
    "set_aside": "What this server's models failed on. `Rederive` has a copy's model read it.",
    "model_runners": "The server's own.",
    "applied_migrations": "The server's own.",
    "upgrades": "The server's own.",
}


async def test_every_table_is_exported_or_knowingly_left_out(stack):
    rows = await stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    tables = {name for (name,) in rows}
    queries = (files("peerage_ingest.exports") / "export.sql").read_text()
    read = set(re.findall(r"\b(?:FROM|JOIN) (\w+)", re.sub(r"--.*", "", queries)))

    assert tables - read == set(LEFT_OUT)
