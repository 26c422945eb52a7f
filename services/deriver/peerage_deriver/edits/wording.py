"""A correction changes the words of a note, and keeps its place in memory."""

from dataclasses import replace
from datetime import UTC, datetime

from peerage.v1.conclusions_pb2 import Kind, NewConclusion
from peerage_deriver.control.assertions import findings_from
from peerage_domain.memory import Finding, Standing
from peerage_domain.periods import mentions_in
from peerage_domain.words import content_words, numbers_in, one_line
from peerage_store.beliefs import conclusion_from
from peerage_store.catalog import Workspace, locate
from peerage_store.statements import Connection, Row


async def in_place_of(
    tx: Connection, workspace: Workspace, wrong: list[Row], content: str, kind: Kind.ValueType
) -> list[Finding]:
    given = [_assertion(old, content, kind) for old in wrong]
    names = [name for new in given for name in (new.observer_id, new.observed_id)]
    place = await locate(tx, workspace.name, peers=names, sessions=[n.session_id for n in given])
    findings = await findings_from(given, place)
    return [_placed(finding, old) for finding, old in zip(findings, wrong, strict=True)]


def _assertion(old: Row, content: str, kind: Kind.ValueType) -> NewConclusion:
    """It keeps the old date, and so its place among what was said before and after."""
    return NewConclusion(
        observed_id=old["observed_name"],
        observer_id=old["observer_name"],
        content=content,
        session_id=old["session_name"],
        valid_from=old["last_said_at"],
        kind=kind or conclusion_from(old).kind,
    )


def _placed(finding: Finding, old: Row) -> Finding:
    """A label or a date that came from the wrong words does not pass to the right ones."""
    content = finding.statement.content
    wrong_words = content_words(old["content"]) - content_words(content)
    own = old["standing"] if old["unpinned_standing"] is None else old["unpinned_standing"]
    # "Likes nuts" may have been corrected to an allergy.
    is_vital = finding.statement.standing is Standing.GUIDANCE
    same_day = _time_words(old["content"]) == _time_words(content)
    statement = replace(
        finding.statement,
        standing=Standing.GUIDANCE if is_vital else Standing(own),
        attribute=old["attribute"],
        project=old["project"],
        entities=tuple(e for e in old["entities"] if wrong_words.isdisjoint(content_words(e))),
        cues=tuple(cue for cue in old["cues"] if wrong_words.isdisjoint(content_words(cue))),
        event_date=old["event_date"] if same_day else None,
        expires_at=old["expires_at"] if same_day and _is_ahead(old["expires_at"]) else None,
    )
    return replace(finding, statement=statement)


def _is_ahead(expiry: datetime | None) -> bool:
    return expiry is not None and expiry > datetime.now(UTC)


def _time_words(text: str) -> set[str]:
    plain = one_line(text.lower())
    return numbers_in(plain) | {plain[each.start : each.end] for each in mentions_in(plain)}
