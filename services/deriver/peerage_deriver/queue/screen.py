"""Puts turns and beliefs through the queue's screen, so that work gets past one that fails."""

from collections.abc import Iterable
from dataclasses import replace

from peerage_deriver.memory.beliefs import Belief
from peerage_deriver.sessions.turns import Turn
from peerage_queue.item_filter import Item, ItemFilter


def filtered_turns(item_filter: ItemFilter, turns: Iterable[Turn]) -> list[Turn]:
    """One that is set aside keeps its place, with no text."""
    return [replace(t, content=item_filter.text(Item.message(t.key), t.content)) for t in turns]


def filtered_beliefs(item_filter: ItemFilter, beliefs: Iterable[Belief]) -> list[Belief]:
    """Those that are set aside are left out."""
    texts = ((b, item_filter.text(Item.conclusion(b.conclusion), b.content)) for b in beliefs)
    return [replace(belief, content=text) for belief, text in texts if text]
