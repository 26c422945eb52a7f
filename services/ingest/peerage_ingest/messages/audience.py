"""Who may learn from a message. It is decided once, when the message arrives."""

from collections.abc import Collection
from dataclasses import dataclass

MAX_OBSERVERS = 10


@dataclass(frozen=True, slots=True)
class Presence:
    """A current member of a session, with its settings resolved."""

    peer: int
    observe_me: bool
    observe_others: bool


def audience_of(author: Presence, present: Collection[Presence], *, reasoning: bool) -> list[int]:
    if not (reasoning and author.observe_me):
        return []
    return sorted({author.peer, *(member.peer for member in present if member.observe_others)})
