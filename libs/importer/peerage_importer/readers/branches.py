"""Finds the branch of a conversation that was last shown, where edits have made it a tree."""

from collections.abc import Callable
from datetime import datetime


def ancestry(parents: dict[str, str], leaf: str) -> list[str]:
    """The ids from a root down to `leaf`. A cycle ends the walk."""
    trail: dict[str, None] = {}
    while leaf in parents and leaf not in trail:
        trail[leaf] = None
        leaf = parents[leaf]
    return list(reversed(trail))


def newest_leaf(parents: dict[str, str], written_at: Callable[[str], datetime | None]) -> str:
    def order(key: str) -> float:
        at = written_at(key)
        return at.timestamp() if at else 0

    inner = set(parents.values())
    return max((key for key in reversed(parents) if key not in inner), key=order, default="")
