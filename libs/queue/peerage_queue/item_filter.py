"""Hides from a step the items that are set aside, or that a bisection trial leaves out."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Item(NamedTuple):
    """A message or a conclusion that a step reads."""

    type: str
    key: int

    @classmethod
    def message(cls, key: int) -> "Item":
        return cls("message", key)

    @classmethod
    def conclusion(cls, key: int) -> "Item":
        return cls("conclusion", key)


@dataclass(frozen=True, slots=True)
class ItemFilter:
    """A step reads each item's text through this, just before the call that may fail."""

    set_aside: frozenset[Item] = frozenset()
    # In a trial, only these keep their own text.
    on_trial: frozenset[Item] | None = None
    # In the order in which they were read.
    seen: dict[Item, None] = field(default_factory=dict)

    def hides(self, item: Item) -> bool:
        return item in self.set_aside or (self.on_trial is not None and item not in self.on_trial)

    def text(self, item: Item, text: str) -> str:
        """Returns "" for an item that is set aside, and a harmless sentence for a hidden one."""
        if item in self.set_aside:
            return ""
        self.seen[item] = None
        return f"I have read {item.key % 1000 + 2} books." if self.hides(item) else text
