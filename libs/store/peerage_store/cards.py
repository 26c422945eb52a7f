"""Reads a card: a user's own lines, then the observer's beliefs that have standing.

Nothing is copied onto a card, so it cannot go stale, outlive an erasure or leak out of a scope.
"""

from peerage.v1.cards_pb2 import Card
from peerage_domain.memory import Standing
from peerage_domain.representation import statement_of
from peerage_store.beliefs import BeliefView, conclusion_from
from peerage_store.statements import Executor, Statements

SQL = Statements("peerage_store", "cards")

MAX_LINES = 40
MAX_LINE_CHARS = 200


async def read_card(db: Executor, view: BeliefView, *, from_beliefs: bool) -> Card:
    card = Card()
    own = None
    # A user's lines belong to no session, so a read that is limited to some has none of them.
    if view.reach.sessions is None:
        own = await SQL.own_lines.row(
            db, observer=view.observer, observed=view.observed, as_of=view.reach.as_of
        )
    for text in own["lines"] if own else ():
        card.lines.add(text=text)
    if not from_beliefs:
        return card
    for row in await view.with_standing(db, Standing.PROFILE, 2 * MAX_LINES):
        text = statement_of(conclusion_from(row))
        superseded = own is not None and row["learned_at"] <= own["set_at"]
        if len(card.lines) < MAX_LINES and len(text) <= MAX_LINE_CHARS and not superseded:
            card.lines.add(text=text, conclusion_id=row["public_id"])
    return card
