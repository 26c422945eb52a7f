"""Blanks the words in a turn that only other messages show to be nothing new from its author.

They are the rest of a block that an earlier chunk opened, and the entries of a memory file that
were learned from another upload. Blanking keeps every other word in its place, so spans hold.
"""

import hmac
from dataclasses import replace
from itertools import takewhile

from peerage_domain.markers import Range, blanked, carry, continues, is_memory_file
from peerage_domain.memory import Turn
from peerage_domain.sentences import own_sentences
from peerage_domain.words import repeat_key
from peerage_store.catalog import Workspace
from peerage_store.statements import Connection, Executor, Statements

SQL = Statements("peerage_deriver", "own_words")

MAX_EARLIER_CHUNKS = 100


async def with_own_words(db: Executor, workspace: Workspace, turns: list[Turn]) -> list[Turn]:
    """`turns` follow one another in one session."""
    result: list[Turn] = []
    # For each author, the last chunk or message, and the block that was open before it.
    last: dict[int, tuple[str, str]] = {}
    for turn in turns:
        content, opening = turn.content, ""
        if continues(content):
            known = last.get(turn.author)
            opening = carry(*known)[1] if known else await _left_open(db, turn)
            turn = replace(turn, content=carry(opening, content)[0])
        last[turn.author] = opening, content
        if is_memory_file(content):
            turn = await _without_learned(db, workspace, turn)
        result.append(turn)
    return result


async def claim_entries(tx: Connection, workspace: Workspace, turn: Turn) -> Turn:
    """Records a memory file's new entries as learned from it. Call it under `lock_memory`."""
    turn = await _without_learned(tx, workspace, turn)
    if turn.audience:
        digests = [digest for digest, _ in _entries(workspace, turn)]
        await SQL.claim.run(tx, digests=digests, message=turn.key)
    return turn


async def _left_open(db: Executor, turn: Turn) -> str:
    rows = await SQL.earlier_chunks.rows(
        db,
        session=turn.session,
        author=turn.author,
        position=turn.position,
        limit=MAX_EARLIER_CHUNKS,
    )
    earlier = [row["content"] for row in rows]
    opening = ""
    for chunk in reversed(earlier[: len(list(takewhile(continues, earlier))) + 1]):
        opening = carry(opening, chunk)[1]
    return opening


async def _without_learned(db: Executor, workspace: Workspace, turn: Turn) -> Turn:
    entries = _entries(workspace, turn)
    rows = await SQL.learned_elsewhere.rows(
        db,
        digests=[digest for digest, _ in entries],
        message=turn.key,
        author=turn.author,
        audience=turn.audience,
    )
    learned = {row["digest"] for row in rows}
    spans = [span for digest, span in entries if digest in learned]
    return replace(turn, content=blanked(turn.content, spans))


def _entries(workspace: Workspace, turn: Turn) -> list[tuple[bytes, Range]]:
    return [
        (hmac.digest(workspace.hash_key, repeat_key(s.text), "sha256")[:16], (s.start, s.end))
        for s in own_sentences(turn.content)
    ]
