"""Builds a belief's history: when it was learned, merged, replaced, expired or edited."""

from collections.abc import Iterator
from datetime import UTC, datetime

from peerage.v1.control_pb2 import Change
from peerage_deriver.edits.journal import undoable
from peerage_store.ledgers.audit import Action
from peerage_store.reads.beliefs import BeliefView
from peerage_store.statements import Executor, Row, Statements

SQL = Statements(__package__, "explanations")

MAX_CHANGES = 50


async def history_of(db: Executor, view: BeliefView, belief: Row) -> list[Change]:
    """Other beliefs are named only if the view shows them."""
    onward = [belief["merged_into"], belief["replaced_by"]]
    ids = await SQL.linked.column(db, belief=belief["id"], onward=onward, limit=MAX_CHANGES)
    linked = await view.by_public_ids(db, ids) if ids else []
    until = view.bounds.as_of or datetime.now(UTC)
    changes = [Change(type="learned", happened_at=belief["learned_at"]), *_links(belief, linked)]
    expiry = None if belief["pinned"] or belief["ending"] else belief["expires_at"]
    if expiry and expiry <= until:
        changes.append(Change(type="expired", happened_at=belief["expires_at"]))
    entries = await SQL.audit_entries.rows(db, id=belief["public_id"], limit=MAX_CHANGES)
    edits = await undoable(db, belief)
    changes += [
        _user_change(entry, belief, linked, edits.get(entry["happened_at"], ""))
        for entry in reversed(entries)
        if view.bounds.as_of is None or entry["happened_at"] <= until
    ]
    return sorted(changes, key=lambda change: change.happened_at.ToNanoseconds())


def _links(belief: Row, linked: list[Row]) -> Iterator[Change]:
    for other in linked:
        if other["id"] == belief["merged_into"]:
            yield _link("merged_into", max(other["learned_at"], belief["learned_at"]), other)
        elif other["id"] == belief["replaced_by"]:
            yield _link("replaced_by", belief["replaced_at"], other)
        else:
            yield _link("replaces", other["replaced_at"], other)


def _link(kind: str, happened_at: datetime, other: Row) -> Change:
    change = Change(type=kind, other_id=other["public_id"], other_content=other["content"])
    change.happened_at.FromDatetime(happened_at)
    return change


def _user_change(entry: Row, belief: Row, linked: list[Row], edit_id: str) -> Change:
    at = entry["happened_at"]
    change = Change(type=entry["action"], happened_at=at, actor=entry["actor"], edit_id=edit_id)
    for other in linked if entry["action"] == Action.CORRECT else ():
        # A correction's replaced_at equals the time of its entry in the audit log.
        is_successor = other["id"] == belief["replaced_by"]
        if (belief if is_successor else other)["replaced_at"] == at:
            change.other_id, change.other_content = other["public_id"], other["content"]
    return change
