"""What a briefing is made of, and what a format must do to hold one."""

from dataclasses import dataclass
from typing import Protocol

from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import CardField
from peerage_store.statements import Row


@dataclass(slots=True)
class Line:
    """A belief, or else one of the card's slots or a user's own line on it."""

    reason: pb.BriefReason.ValueType
    row: Row | None = None
    # The text of a line that is no belief.
    text: str = ""
    slot: CardField | None = None
    # It is there whatever the turn.
    stable: bool = False
    # It is one of the best hits, which open a representation.
    leading: bool = False

    @property
    def key(self) -> int | str:
        return self.row["id"] if self.row else self.text


class Page(Protocol):
    """A format with a budget. Lines are offered to it best first."""

    # About how many lines it can hold.
    places: int
    # How many of a search's hits must open it.
    leading_hits: int
    share_used: float
    full: bool

    def add(self, line: Line, up_to: float = 1) -> bool:
        """Takes the line, unless the share used would then pass `up_to`."""
