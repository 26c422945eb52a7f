"""Applies the queue's item filter to turns and beliefs, so that work skips one that fails."""

from collections.abc import Iterable
from dataclasses import replace

from peerage_deriver.memory.beliefs import Belief
from peerage_deriver.sessions.turns import Turn
from peerage_queue.item_filter import Item, ItemFilter
from peerage_store.statements import Row


def filtered_turns(item_filter: ItemFilter, turns: Iterable[Turn]) -> list[Turn]:
    """A turn that is set aside keeps its place, but has no text."""
    texts = ((turn, item_filter.text(Item.message(turn.key), turn.content)) for turn in turns)
    return [turn if text == turn.content else replace(turn, content=text) for turn, text in texts]


def filtered_beliefs(item_filter: ItemFilter, beliefs: Iterable[Belief]) -> list[Belief]:
    """Beliefs that are set aside are left out."""
    texts = ((b, item_filter.text(Item.conclusion(b.conclusion), b.content)) for b in beliefs)
    return [replace(belief, content=text) for belief, text in texts if text]


def without_set_aside(item_filter: ItemFilter, rows: list[Row]) -> list[Row]:
    return [r for r in rows if Item.conclusion(r["conclusion_id"]) not in item_filter.set_aside]
