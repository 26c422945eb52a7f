"""Lists beliefs by entity, attribute or period. Unlike a search, it finds every match."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from peerage_domain.entities import Entity, NameMention, entities_from
from peerage_domain.text.dates import Period
from peerage_store.reads.beliefs import BeliefView
from peerage_store.statements import Clause, Executor, Row, Statements

SQL = Statements(__package__, "topics")

_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


@dataclass(frozen=True, slots=True)
class Topic:
    """What to list. Each part that is set narrows it."""

    # The names of one or more entities.
    names: Sequence[str] = ()
    attribute: str = ""
    periods: Sequence[Period] = ()


def with_past(view: BeliefView) -> BeliefView:
    """Adds replaced and expired beliefs, but none that was retracted or asked to be forgotten."""
    kept = SQL.excluding.clause(these=SQL.withdrawn.clause())
    return replace(view, history=True, filter=view.filter & kept)


async def entities_in(db: Executor, view: BeliefView) -> list[Entity]:
    """Past beliefs also show which names belong together, so an entity's count may be 0."""
    rows = await SQL.mentions.rows(db, listing=with_past(view).listing(), counts=view.state())
    return entities_from(map(NameMention._make, rows))


def names_for(entities: list[Entity], name: str) -> list[str]:
    """The name and its aliases."""
    return [name, *(other for e in entities if e.is_called(name) for other in e.names)]


async def beliefs_on(
    db: Executor, view: BeliefView, topic: Topic, limit: int
) -> tuple[list[Row], int]:
    """Returns the latest `limit` beliefs, oldest first, and the total number."""
    zone = view.bounds.workspace.configuration.time_zone
    view = with_past(view) if view.history else view
    listing = replace(view, filter=view.filter & _clause_for(topic, zone)).listing()
    rows = await SQL.latest.rows(db, listing=listing, zone=zone, limit=limit)
    return rows, rows[0]["total"] if rows else 0


def _clause_for(topic: Topic, zone: str) -> Clause:
    clause = Clause()
    if topic.names:
        literals = "|".join(_ASCII_PUNCTUATION.sub(r"\\\g<0>", name) for name in topic.names)
        pattern = f"(^|[^[:alnum:]])({literals})($|[^[:alnum:]])"
        clause &= SQL.naming.clause(names=list(topic.names), pattern=pattern)
    if topic.attribute:
        clause &= SQL.of_attribute.clause(attribute=topic.attribute)
    if topic.periods:
        first_days, last_days, _ = map(list, zip(*topic.periods, strict=True))
        clause &= SQL.during.clause(first_days=first_days, last_days=last_days, zone=zone)
    return clause
