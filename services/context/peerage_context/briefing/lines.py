"""A line of a briefing, and the interface of the builders that word and count lines."""

from dataclasses import dataclass
from typing import Protocol

from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import CardField
from peerage_models.text_cache import cached_by_hash
from peerage_models.tokens import count_tokens
from peerage_store.statements import Row

CACHED_LINES = 50_000

# Most of a briefing's lines were counted for an earlier turn.
line_tokens = cached_by_hash(count_tokens, CACHED_LINES)


@dataclass(slots=True)
class Line:
    """A belief, or else one of the card's slots or a user's own line on it."""

    reason: pb.BriefReason.ValueType
    row: Row | None = None
    # The text of a line that is no belief.
    text: str = ""
    slot: CardField | None = None
    # True if it is in the briefing for every turn.
    stable: bool = False
    # True for the best search hits, which come first in a representation.
    leading: bool = False

    @property
    def key(self) -> int | str:
        return self.row["id"] if self.row else self.text


class BriefingBuilder(Protocol):
    """Collects lines in one format, within a budget. Lines are offered to it best first."""

    # About how many lines it can hold.
    capacity: int
    # How many search hits must come first.
    leading_hits: int
    share_used: float
    full: bool

    def add(self, line: Line, up_to: float = 1) -> bool:
        """Adds the line and returns True, unless `share_used` would then pass `up_to`."""
