"""Keeps out of summaries what a user has retracted, or a peer has asked to have forgotten."""

import re
from dataclasses import replace

from peerage_deriver.extraction.names import names_in
from peerage_deriver.sessions.turns import Turn
from peerage_domain.text.markers import Range, blanked
from peerage_domain.text.sentences import sentences
from peerage_domain.text.words import content_words, without_subject
from peerage_queue.kinds import WorkKind
from peerage_queue.store import rewind
from peerage_store.statements import Connection, Executor, Row, Statements

SQL = Statements(__package__, "summaries")


async def without_retracted(db: Executor, session: int, turns: list[Turn]) -> list[Turn]:
    """Blanks the retracted sentences, and those in the next turn that repeat them."""
    rows = await SQL.retracted_spans.rows(
        db, session=session, first=turns[0].position - 1, last=turns[-1].position
    )
    if not rows:
        return turns
    return [replace(turn, content=blanked(turn.content, _spans(turn, rows))) for turn in turns]


async def rewrite_summaries(tx: Connection, beliefs: list[int]) -> None:
    """Drops the summaries that read the words behind these beliefs, and has them written again."""
    if sessions := await SQL.source_positions.column(tx, beliefs=beliefs):
        # In this order, so that a summary which is being stored is dropped or refused.
        await rewind(tx, WorkKind.SUMMARIZE, sessions)
        await SQL.drop_from_positions.run(tx, behind=SQL.source_positions.clause(beliefs=beliefs))


def _spans(turn: Turn, retracted: list[Row]) -> list[Range]:
    spans = []
    for row in retracted:
        if row["position"] == turn.position:
            spans.append((row["span_start"], row["span_end"]))
        elif row["position"] == turn.position - 1 and row["peer_id"] != turn.author:
            said = without_subject(row["content"], row["peer_name"])
            specifics = content_words(" ".join([*names_in(said), *re.findall(r"\d+", said)]))
            echoes = (s for s in sentences(turn.content) if specifics & content_words(s.text))
            spans += [(echo.start, echo.end) for echo in echoes]
    return spans
