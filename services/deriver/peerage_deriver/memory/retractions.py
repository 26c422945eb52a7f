"""Keeps what a user has retracted from being learned again from the same words."""

from collections import defaultdict
from dataclasses import replace

from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_domain.memory import Origin
from peerage_domain.text.variants import variant_key
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "writer")


async def without_retracted(
    tx: Connection, findings: list[ConclusionDraft]
) -> list[ConclusionDraft]:
    """Each finding, less the observers who retracted what its words or premises taught them."""
    derived = [f for f in findings if f.statement.origin is not Origin.USER]
    messages = list({span.turn.key for finding in derived for span in finding.spans})
    peers = list({finding.observed for finding in derived if finding.premises})
    if not (messages or peers):
        return findings
    spans: defaultdict[int, list[Row]] = defaultdict(list)
    for row in await SQL.retracted_spans.rows(tx, messages=messages) if messages else ():
        spans[row["message_id"]].append(row)
    inferences = await SQL.retracted_inferences.rows(tx, observed=peers) if peers else []

    def allowed(finding: ConclusionDraft) -> tuple[int, ...]:
        blocked = _blocked_by_words(finding, spans) | _blocked_by_premises(finding, inferences)
        return tuple(observer for observer in finding.audience if observer not in blocked)

    return [replace(f, audience=audience) for f in findings if (audience := allowed(f))]


def _blocked_by_words(finding: ConclusionDraft, retracted: defaultdict[int, list[Row]]) -> set[int]:
    """By overlap: a model cites whole sentences, and what was retracted may be a clause."""
    return {
        row["observer_id"]
        for span in finding.spans
        if not span.borrowed
        for row in retracted[span.turn.key]
        if row["span_start"] < span.end and span.start < row["span_end"]
    }


def _blocked_by_premises(finding: ConclusionDraft, retracted: list[Row]) -> set[int]:
    """The same premises in any wording, or the same wording from any premises."""
    if not finding.premises:
        return set()
    wording = variant_key(finding.statement.content)
    return {
        row["observer_id"]
        for row in retracted
        if row["observed_id"] == finding.observed
        and (
            set(row["premises"]) == set(finding.premises) or variant_key(row["content"]) == wording
        )
    }
