"""Keeps what a user has retracted from being learned again from the same words."""

from collections import defaultdict
from dataclasses import replace

from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_domain.memory import Origin
from peerage_domain.text.variants import variant_key
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "writer")


async def without_retracted(tx: Connection, drafts: list[ConclusionDraft]) -> list[ConclusionDraft]:
    """Removes from each draft's audience the observers who have already retracted it."""
    derived = [f for f in drafts if f.statement.origin is not Origin.USER]
    messages = list({span.turn.key for draft in derived for span in draft.spans})
    peers = list({draft.observed for draft in derived if draft.premises})
    if not (messages or peers):
        return drafts
    spans: defaultdict[int, list[Row]] = defaultdict(list)
    for row in await SQL.retracted_spans.rows(tx, messages=messages) if messages else ():
        spans[row["message_id"]].append(row)
    inferences = await SQL.retracted_inferences.rows(tx, observed=peers) if peers else []

    def allowed(draft: ConclusionDraft) -> tuple[int, ...]:
        blocked = _blocked_by_words(draft, spans) | _blocked_by_premises(draft, inferences)
        return tuple(observer for observer in draft.audience if observer not in blocked)

    return [replace(f, audience=audience) for f in drafts if (audience := allowed(f))]


def _blocked_by_words(draft: ConclusionDraft, retracted: defaultdict[int, list[Row]]) -> set[int]:
    """Spans only need to overlap: a model cites sentences, and an excerpt may be a clause."""
    return {
        row["observer_id"]
        for span in draft.spans
        if not span.borrowed
        for row in retracted[span.turn.key]
        if row["span_start"] < span.end and span.start < row["span_end"]
    }


def _blocked_by_premises(draft: ConclusionDraft, retracted: list[Row]) -> set[int]:
    """Observers who retracted an inference with the same premises or the same wording."""
    if not draft.premises:
        return set()
    wording = variant_key(draft.statement.content)
    return {
        row["observer_id"]
        for row in retracted
        if row["observed_id"] == draft.observed
        and (set(row["premises"]) == set(draft.premises) or variant_key(row["content"]) == wording)
    }
