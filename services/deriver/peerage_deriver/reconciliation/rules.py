"""What a verdict on two statements does to one observer's beliefs."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import StrEnum
from typing import TypeAlias

from peerage_domain.memory import Level, Origin
from peerage_domain.words import numbers_in

_NEVER = datetime.max.replace(tzinfo=UTC)


class Verdict(StrEnum):
    """REPLACES has no direction: each observer's own dates decide which statement is older."""

    UNRELATED = "unrelated"
    REPLACES = "replaces"
    SAME = "same"
    CONTRADICTS = "contradicts"


@dataclass(frozen=True, slots=True)
class Belief:
    """An unmerged belief. Its dates take in those of the beliefs merged into it."""

    key: int
    conclusion: int
    observer: int
    content: str
    level: Level
    origin: Origin
    first_said: datetime
    last_said: datetime
    # The last message behind it, which orders what was said at one instant.
    telling: int = 0
    # Those of its first derivation.
    sessions: tuple[int, ...] = ()
    pinned: bool = False
    event_date: date | None = None
    expires_at: datetime | None = None
    replaced_by: int | None = None
    replaced_at: datetime | None = None

    @property
    def protected(self) -> bool:
        """A user vouches for it, so no model may hide it."""
        return self.pinned or self.origin is Origin.USER

    @property
    def inferred(self) -> bool:
        return self.level is not Level.EXPLICIT

    @property
    def order(self) -> tuple[datetime, int, int]:
        """By event time: what is told today of a day long past is old news."""
        happened = datetime.combine(self.event_date, time.max, UTC) if self.event_date else _NEVER
        return min(self.last_said, happened), self.telling, self.conclusion


@dataclass(frozen=True, slots=True)
class Merge:
    member: Belief
    head: Belief


@dataclass(frozen=True, slots=True)
class Replacement:
    old: Belief
    new: Belief

    @property
    def at(self) -> datetime:
        since = self.new.first_said
        return since if since >= self.old.last_said else max(self.new.last_said, self.old.last_said)


@dataclass(frozen=True, slots=True)
class Conflict:
    one: Belief
    other: Belief


@dataclass(frozen=True, slots=True)
class Return:
    """What had been replaced is said anew, so its successor is the one that is out of date."""

    successor: int
    again: Belief


Change: TypeAlias = Merge | Replacement | Conflict | Return


def comparable(one: Belief, other: Belief) -> bool:
    """Whether any verdict on the two could change something."""
    if one.key == other.key or Level.CONTRADICTION in (one.level, other.level):
        return False
    older, newer = sorted((one, other), key=lambda belief: belief.order)
    return not (one.protected and other.protected) and (older.inferred or not newer.inferred)


def change_for(verdict: Verdict, one: Belief, other: Belief) -> Change | None:
    if not comparable(one, other):
        return None
    older, newer = sorted((one, other), key=lambda belief: belief.order)
    if verdict is Verdict.SAME:
        return _merge(older, newer)
    # What was said outweighs what was only inferred.
    if verdict is Verdict.REPLACES or (verdict is Verdict.CONTRADICTS and older.inferred):
        return _replacement(older, newer)
    return _conflict(older, newer) if verdict is Verdict.CONTRADICTS else None


def _merge(older: Belief, newer: Belief) -> Merge | Return | None:
    if older.inferred != newer.inferred or _differ_in_particulars(older, newer):
        return None
    if older.replaced_by and older.replaced_at and older.replaced_at < newer.last_said:
        return Return(older.replaced_by, newer)
    head, member = sorted((older, newer), key=_fitness_to_stand, reverse=True)
    if (head.protected and member.replaced_by) or _end(member) > _end(head):
        return None
    return None if member.replaced_by == head.key else Merge(member, head)


def _differ_in_particulars(one: Belief, other: Belief) -> bool:
    days = {one.event_date, other.event_date} - {None}
    ours, theirs = numbers_in(one.content), numbers_in(other.content)
    return len(days) > 1 or not (ours <= theirs or theirs <= ours)


def _fitness_to_stand(belief: Belief) -> tuple[bool, datetime, bool, bool, int]:
    distilled, dated = belief.origin is not Origin.VERBATIM, belief.event_date is not None
    return belief.protected, _end(belief), distilled, dated, -belief.conclusion


def _end(belief: Belief) -> datetime:
    return belief.expires_at or _NEVER


def _replacement(old: Belief, new: Belief) -> Replacement | Conflict | None:
    # A week in Paris does not end living in Oslo.
    if (new.expires_at and not old.expires_at) or new.replaced_by == old.key:
        return None
    if old.protected:
        return _conflict(old, new)
    change = Replacement(old, new)
    return None if old.replaced_at and old.replaced_at <= change.at else change


def _conflict(one: Belief, other: Belief) -> Conflict | None:
    return None if one.replaced_by or other.replaced_by else Conflict(one, other)
