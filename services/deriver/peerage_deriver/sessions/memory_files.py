"""Skips the entries of an uploaded memory file that were learned from an earlier upload."""

import hmac
from dataclasses import replace

from peerage_deriver.repeats.keys import key_in_0_1_0
from peerage_deriver.sessions.own_words import own_sentences
from peerage_deriver.sessions.turns import Turn
from peerage_domain.text.markers import blanked
from peerage_domain.text.sentences import Sentence
from peerage_domain.text.variants import variant_key
from peerage_runtime.offload import offload_slow
from peerage_store import upgrade
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Connection, Executor, Row, Statements

SQL = Statements(__package__, "memory_files")


async def claim_entries(tx: Connection, workspace: Workspace, turn: Turn) -> Turn:
    """Records a memory file's new entries as learned from it. Call it under `lock_memory`."""
    turn = await without_learned_entries(tx, workspace, turn)
    if turn.audience:
        entries = await _entries_in(turn.content)
        digests = [_digest(workspace, key) for _, key in entries]
        if not await upgrade.is_finished(tx):  # A worker of 0.1.0 may read the next upload.
            digests += [_digest(workspace, key_in_0_1_0(entry.text)) for entry, _ in entries]
        await SQL.claim.run(tx, digests=digests, message=turn.key)
    return turn


async def _entries_in(content: str) -> list[tuple[Sentence, bytes]]:
    """Each with the key that its variants share."""
    return await offload_slow(
        len(content), lambda: [(entry, variant_key(entry.text)) for entry in own_sentences(content)]
    )


async def without_learned_entries(db: Executor, workspace: Workspace, turn: Turn) -> Turn:
    """Blanks the entries, so that the offsets of all other words stay the same."""
    entries = await _entries_in(turn.content)
    rows = await _learned_elsewhere(db, workspace, turn, [key for _, key in entries])
    digests = {row["digest"] for row in rows}
    learned = {key for _, key in entries if _digest(workspace, key) in digests}
    unknown = [entry.text for entry, key in entries if key not in learned]
    learned |= await _learned_by_0_1_0(db, workspace, turn, unknown)
    spans = [(entry.start, entry.end) for entry, key in entries if key in learned]
    return replace(turn, content=blanked(turn.content, spans))


async def _learned_by_0_1_0(
    db: Executor, workspace: Workspace, turn: Turn, entries: list[str]
) -> set[bytes]:
    """Version 0.1.0's hashes ignore punctuation, so each match is checked against its upload."""
    rows = await _learned_elsewhere(db, workspace, turn, [key_in_0_1_0(text) for text in entries])
    if not rows:
        return set()
    claimed = {(row["message_id"], row["digest"]) for row in rows}
    return {
        key
        for upload, content in await SQL.uploads.rows(db, messages=[key for key, _ in claimed])
        for entry, key in await _entries_in(content)
        if (upload, _digest(workspace, key_in_0_1_0(entry.text))) in claimed
    }


async def _learned_elsewhere(
    db: Executor, workspace: Workspace, turn: Turn, keys: list[bytes]
) -> list[Row]:
    return await SQL.learned_elsewhere.rows(
        db,
        digests=[_digest(workspace, key) for key in keys],
        message=turn.key,
        author=turn.author,
        audience=turn.audience,
    )


def _digest(workspace: Workspace, key: bytes) -> bytes:
    return hmac.digest(workspace.hash_key, key, "sha256")[:16]
