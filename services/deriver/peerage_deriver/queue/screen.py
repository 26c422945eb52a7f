"""Puts turns and beliefs through the queue's screen, so that work gets past one that fails."""

from collections.abc import Iterable
from dataclasses import replace

from peerage_deriver.memory.beliefs import Belief
from peerage_domain.memory import Turn
from peerage_queue.items import Item, Screen


def screened_turns(screen: Screen, turns: Iterable[Turn]) -> list[Turn]:
    """One that is set aside keeps its place, with no text."""
    return [replace(t, content=screen.text(Item.message(t.key), t.content)) for t in turns]


def screened_beliefs(screen: Screen, beliefs: Iterable[Belief]) -> list[Belief]:
    """Those that are set aside are left out."""
    texts = ((b, screen.text(Item.conclusion(b.conclusion), b.content)) for b in beliefs)
    return [replace(belief, content=text) for belief, text in texts if text]
