"""Applies verdicts to each observer who holds both statements. Only links change."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from peerage_deriver.extraction.trust import doubted_models
from peerage_deriver.memory.beliefs import Observed, conclusion_of
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.writer import belief_events, refresh_beliefs, remember
from peerage_deriver.reconciliation.rules import (
    Change,
    Conflict,
    Merge,
    Replacement,
    Return,
    Verdict,
    change_for,
    contradiction_between,
)
from peerage_deriver.summaries.retractions import rewrite_summaries
from peerage_domain.memory import Ending
from peerage_store.ledgers.events import emit
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "revision")

# A replacement goes first, so that a statement from after it is not merged into one from before;
# and a conflict last, since the others may settle it.
_ORDER = Verdict.REPLACES, Verdict.SAME, Verdict.CONTRADICTS


class Ruling(NamedTuple):
    """A verdict on two conclusions."""

    one: int
    other: int
    verdict: Verdict
    model: str


class Revision:
    """One transaction's changes to what is believed about a peer. Use it under `lock_memory`."""

    def __init__(self, tx: Connection, observed: Observed) -> None:
        self._tx = tx
        self._observed = observed
        self._retired: list[int] = []
        self._conflicts: list[ConclusionDraft] = []

    async def apply(self, rulings: list[Ruling], observers: Iterable[int] | None = None) -> None:
        if not rulings:
            return
        only = None if observers is None else set(observers)
        doubted = await doubted_models(self._tx, self._observed.workspace.key)
        for verdict in _ORDER:
            for ruling in rulings:
                if ruling.verdict is verdict and ruling.model not in doubted:
                    await self._rule(ruling, only)
        workspace = self._observed.workspace
        await remember(self._tx, workspace, shared(self._conflicts))
        if self._retired:
            named = await SQL.named.rows(self._tx, beliefs=self._retired)
            events = belief_events(workspace, "conclusions.retired", named)
            await emit(self._tx, workspace.key, events)

    async def _rule(self, ruling: Ruling, only: set[int] | None) -> None:
        heads = await self._observed.heads(self._tx, (ruling.one, ruling.other))
        for observer, one in heads[ruling.one].items():
            other = heads[ruling.other].get(observer)
            allowed = only is None or observer in only
            if other and allowed and (change := change_for(ruling.verdict, one, other)):
                await self._make(change, ruling.model)

    async def _make(self, change: Change, model: str) -> None:
        match change:
            case Merge(member, head):
                await SQL.merge.run(self._tx, member=member.key, head=head.key)
                await refresh_beliefs(self._tx, [head.conclusion])
                self._retired.append(member.key)
                if member.replaced_by and member.replaced_at and not head.replaced_by:
                    await self._retire(
                        head.key, head.observer, member.replaced_by, member.replaced_at
                    )
            case Replacement(old, new):
                await self._retire(old.key, old.observer, new.key, change.at)
                if new.ending is Ending.FORGET:
                    await rewrite_summaries(self._tx, [old.key])
            case Return(successor, again):
                overtaken = await conclusion_of(self._tx, successor)
                ruling = Ruling(overtaken, again.conclusion, Verdict.REPLACES, model)
                await self._rule(ruling, {again.observer})
            case Conflict(one, other):
                self._conflicts.append(contradiction_between(self._observed.key, one, other, model))

    async def _retire(self, belief: int, observer: int, successor: int, at: datetime) -> None:
        """Retires the belief, then what was inferred from it, and so on."""
        falling = [belief]
        while falling:
            await SQL.replace.run(self._tx, beliefs=falling, successor=successor, at=at)
            self._retired += falling
            falling = await SQL.undermined.column(
                self._tx, beliefs=falling, observer=observer, successor=successor
            )


def shared(findings: list[ConclusionDraft]) -> list[ConclusionDraft]:
    """Observers who have the same reason for a statement share one derivation."""
    audiences: defaultdict[ConclusionDraft, set[int]] = defaultdict(set)
    for finding in findings:
        audiences[replace(finding, audience=())].update(finding.audience)
    return [replace(f, audience=tuple(sorted(audience))) for f, audience in audiences.items()]
