"""Merges, replaces or flags beliefs as a model's comparisons say, for each observer."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from peerage_deriver.extraction.trust import doubted_models
from peerage_deriver.memory.beliefs import ObservedPeer, conclusion_of
from peerage_deriver.memory.drafts import ConclusionDraft
from peerage_deriver.memory.writer import belief_events, refresh_beliefs, remember
from peerage_deriver.reconciliation.rules import (
    BeliefChange,
    Conflict,
    Merge,
    Relation,
    Replacement,
    Reversion,
    change_for,
    contradiction_between,
)
from peerage_deriver.summaries.retractions import rewrite_summaries
from peerage_domain.memory import Ending
from peerage_store.ledgers.events import emit
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "belief_updater")

# A replacement goes first, so that a statement from after it is not merged into one from before;
# and a conflict last, since the others may resolve it.
_ORDER = Relation.REPLACES, Relation.SAME, Relation.CONTRADICTS


class Comparison(NamedTuple):
    """What a model says about how two conclusions are related."""

    one: int
    other: int
    relation: Relation
    model: str


class BeliefUpdater:
    """One transaction's changes to what is believed about a peer. Use it under `lock_memory`."""

    def __init__(self, tx: Connection, observed: ObservedPeer) -> None:
        self._tx = tx
        self._observed = observed
        self._retired: list[int] = []
        self._conflicts: list[ConclusionDraft] = []

    async def apply(
        self, comparisons: list[Comparison], observers: Iterable[int] | None = None
    ) -> None:
        if not comparisons:
            return
        only = None if observers is None else set(observers)
        doubted = await doubted_models(self._tx, self._observed.workspace.key)
        for relation in _ORDER:
            for comparison in comparisons:
                if comparison.relation is relation and comparison.model not in doubted:
                    await self._apply_one(comparison, only)
        workspace = self._observed.workspace
        await remember(self._tx, workspace, _merged_audiences(self._conflicts))
        if self._retired:
            named = await SQL.for_events.rows(self._tx, beliefs=self._retired)
            events = belief_events(workspace, "conclusions.retired", named)
            await emit(self._tx, workspace.key, events)

    async def _apply_one(self, comparison: Comparison, only: set[int] | None) -> None:
        heads = await self._observed.heads(self._tx, (comparison.one, comparison.other))
        for observer, one in heads[comparison.one].items():
            other = heads[comparison.other].get(observer)
            allowed = only is None or observer in only
            if other and allowed and (change := change_for(comparison.relation, one, other)):
                await self._make(change, comparison.model)

    async def _make(self, change: BeliefChange, model: str) -> None:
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
            case Reversion(successor, again):
                overtaken = await conclusion_of(self._tx, successor)
                comparison = Comparison(overtaken, again.conclusion, Relation.REPLACES, model)
                await self._apply_one(comparison, {again.observer})
            case Conflict(one, other):
                self._conflicts.append(contradiction_between(self._observed.key, one, other, model))

    async def _retire(self, belief: int, observer: int, successor: int, at: datetime) -> None:
        """Retires the belief, then what was inferred from it, and so on."""
        falling = [belief]
        while falling:
            await SQL.replace.run(self._tx, beliefs=falling, successor=successor, at=at)
            self._retired += falling
            falling = await SQL.unsupported_inferences.column(
                self._tx, beliefs=falling, observer=observer, successor=successor
            )


def _merged_audiences(drafts: list[ConclusionDraft]) -> list[ConclusionDraft]:
    """Observers who have the same reason for a statement share one derivation."""
    audiences: defaultdict[ConclusionDraft, set[int]] = defaultdict(set)
    for draft in drafts:
        audiences[replace(draft, audience=())].update(draft.audience)
    return [replace(f, audience=tuple(sorted(audience))) for f, audience in audiences.items()]
