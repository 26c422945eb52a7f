"""Reads a peer card: the lines that a user wrote, then the vital and profile beliefs.

Beliefs are not copied onto a card, so it cannot go stale, outlive an erasure or leak from a scope.
"""

import json

from google.protobuf.json_format import ParseDict

from peerage.v1.cards_pb2 import Card, CardField
from peerage_domain.conclusion_text import conclusion_text
from peerage_domain.memory import Importance, Kind, Origin
from peerage_store.reads.beliefs import BeliefView
from peerage_store.statements import Executor, Row, Statements

SQL = Statements(__package__, "cards")

MAX_LINES = 40
MAX_LINE_CHARS = 200


async def read_card(db: Executor, view: BeliefView, *, from_beliefs: bool) -> Card:
    card = Card()
    own = None
    # A user's lines belong to no session, so a read that is limited to some has none of them.
    if view.bounds.sessions is None:
        own = await SQL.own_lines.row(
            db, observer=view.observer, observed=view.observed, as_of=view.bounds.as_of
        )
    for text in own["lines"] if own else ():
        card.lines.add(text=text)
    if not from_beliefs:
        return card
    learned = 0
    for row in sorted(
        await view.most_important(db, Importance.PROFILE, 2 * MAX_LINES), key=_sort_key
    ):
        quoted = row["observed_name"] if row["origin"] == Origin.VERBATIM else ""
        text = conclusion_text(row["content"], quoted, str(row["event_date"] or ""))
        superseded = own is not None and row["learned_at"] <= own["set_at"]
        if learned < MAX_LINES and len(text) <= MAX_LINE_CHARS and not superseded:
            card.lines.add(text=text, conclusion_id=row["public_id"])
            learned += 1
    if view.bounds.workspace.configuration.peer_card.slots:
        card.fields.extend(await _read_fields(db, view))
    return card


def _sort_key(row: Row) -> tuple[int, bool]:
    """Vital beliefs come first, then directives and lessons, then the rest of the profile."""
    return -row["standing"], row["kind"] in (Kind.DIRECTIVE, Kind.LESSON)


async def _read_fields(db: Executor, view: BeliefView) -> list[CardField]:
    bounds = view.bounds
    rows = await SQL.fields.rows(
        db,
        listing=view.listing(),
        unlimited=bounds.sessions is None and bounds.as_of is None and not bounds.workspace.erasing,
    )
    fields = []
    for slot in bounds.workspace.configuration.peer_card.slots:
        found = [row for row in rows if (row["name"], row["type"]) == (slot.name, slot.type)]
        if not found:
            continue
        # A slot that takes one value takes the newest.
        found = found if slot.type == "list" else found[-1:]
        values = list(dict.fromkeys(json.loads(row["value"]) for row in found))
        supports = dict.fromkeys(row["public_id"] for row in found)
        value = values if slot.type == "list" else values[0]
        described = {"name": slot.name, "value": value, "conclusion_ids": list(supports)}
        fields.append(ParseDict(described, CardField()))
    return fields
