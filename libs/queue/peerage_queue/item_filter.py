"""The messages and conclusions that a step reads, and which of them it is shown."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Item(NamedTuple):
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
    """A step reads each item's text through this, just before it does what may fail."""

    set_aside: frozenset[Item] = frozenset()
    # In a trial, only these keep their own text.
    on_trial: frozenset[Item] | None = None
    # In the order in which they were read.
    seen: dict[Item, None] = field(default_factory=dict)

    def hides(self, item: Item) -> bool:
        return item in self.set_aside or (self.on_trial is not None and item not in self.on_trial)

    def text(self, item: Item, text: str) -> str:
        """Empty if the item is set aside. In a trial, a harmless sentence may stand in for it."""
        if item in self.set_aside:
            return ""
        self.seen[item] = None
        return f"I have read {item.key % 1000 + 2} books." if self.hides(item) else text
