"""Builds a correction: an assertion with new words, and the old conclusion's dates and labels."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from peerage.v1.conclusions_pb2 import Kind, NewConclusion
from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.conclusions.assertions import drafts_from
from peerage_deriver.extraction.numbers import numbers_in
from peerage_deriver.extraction.prompt import attributes_in
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_domain.memory import Importance, Origin
from peerage_domain.text.dates import mentions_in
from peerage_domain.text.words import content_words, one_line
from peerage_store.reads.beliefs import conclusion_from
from peerage_store.reads.catalog import Workspace, locate
from peerage_store.statements import Connection, Row


async def correction_drafts(
    tx: Connection, workspace: Workspace, wrong: list[Row], content: str, kind: Kind.ValueType
) -> list[ConclusionDraft]:
    given = [_assertion(old, content, kind) for old in wrong]
    names = [name for new in given for name in (new.observer_id, new.observed_id)]
    resolved = await locate(tx, workspace.name, peers=names, sessions=[n.session_id for n in given])
    drafts = await drafts_from(given, resolved)
    return [
        _with_old_labels(draft, old, resolved.configuration(old["session_name"] or ""))
        for draft, old in zip(drafts, wrong, strict=True)
    ]


def _assertion(old: Row, content: str, kind: Kind.ValueType) -> NewConclusion:
    """It keeps the old date, so that its order among earlier and later conclusions is unchanged."""
    return NewConclusion(
        observed_id=old["observed_name"],
        observer_id=old["observer_name"],
        content=content,
        session_id=old["session_name"],
        valid_from=old["last_said_at"],
        kind=kind or conclusion_from(old).kind,
    )


def _with_old_labels(
    draft: ConclusionDraft, old: Row, configuration: Configuration
) -> ConclusionDraft:
    content = draft.statement.content
    keeps = _label_test(old, content, configuration)
    own = old["standing"] if old["unpinned_standing"] is None else old["unpinned_standing"]
    # Guidance for one project must not become guidance for all.
    own = own if keeps(old["project"]) else Importance.ORDINARY
    # "Likes nuts" may have been corrected to an allergy.
    is_vital = draft.statement.importance is Importance.VITAL and keeps(old["project"])
    same_day = _time_words(old["content"]) == _time_words(content)
    statement = replace(
        draft.statement,
        importance=Importance.VITAL if is_vital else Importance(own),
        attribute=old["attribute"] if keeps(old["attribute"]) else "",
        project=old["project"] if keeps(old["project"]) else "",
        entities=tuple(filter(keeps, old["entities"])),
        cues=tuple(filter(keeps, old["cues"])),
        event_date=old["event_date"] if same_day else None,
        expires_at=old["expires_at"] if same_day and _is_ahead(old["expires_at"]) else None,
    )
    return replace(draft, statement=statement)


def _label_test(old: Row, content: str, configuration: Configuration) -> Callable[[str], bool]:
    """Which labels to keep. A correction survives erasure, so labels from messages are dropped."""
    configured = {"", *attributes_in(configuration), configuration.project.casefold()}
    wrong_words = content_words(old["content"]) - content_words(content)

    def keeps(label: str) -> bool:
        if label.casefold() in configured or label.casefold() in content.casefold():
            return True
        return old["origin"] == Origin.USER and wrong_words.isdisjoint(content_words(label))

    return keeps


def _is_ahead(expiry: datetime | None) -> bool:
    return expiry is not None and expiry > datetime.now(UTC)


def _time_words(text: str) -> set[str]:
    plain = one_line(text.lower())
    return numbers_in(plain) | {plain[each.start : each.end] for each in mentions_in(plain)}
