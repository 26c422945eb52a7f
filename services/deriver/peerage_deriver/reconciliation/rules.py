"""Decides whether two related beliefs are merged, replaced or flagged as a conflict."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import TypeAlias

from peerage_deriver.extraction.names import Vocabulary, names_in
from peerage_deriver.extraction.numbers import numbers_in
from peerage_deriver.memory.beliefs import NEVER, Belief, draft_from_premises
from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_domain.memory import Ending, Importance, Kind, Level, Origin
from peerage_domain.text.words import content_words, one_line

CONTRADICTION_CONFIDENCE = 0.7


class Relation(StrEnum):
    """How a model relates two conclusions. Dates decide which of them replaces the other."""

    REPLACES = "replaces"
    SAME = "same"
    CONTRADICTS = "contradicts"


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
class Reversion:
    """A replaced belief was said again, so it is its successor that is out of date."""

    successor: int
    again: Belief


BeliefChange: TypeAlias = Merge | Replacement | Conflict | Reversion


def comparable(one: Belief, other: Belief) -> bool:
    """Whether any relation between the two could change something."""
    if one.key == other.key or Level.CONTRADICTION in (one.level, other.level):
        return False
    older, newer = sorted((one, other), key=lambda belief: belief.order)
    if older.ending:
        return False
    return not (one.protected and other.protected) and (older.inferred or not newer.inferred)


def change_for(relation: Relation, one: Belief, other: Belief) -> BeliefChange | None:
    if not comparable(one, other):
        return None
    older, newer = sorted((one, other), key=lambda belief: belief.order)
    if relation is Relation.SAME:
        return None if newer.ending else _merge(older, newer)
    if relation is Relation.REPLACES and one.last_said < other.last_said and not other.inferred:
        # "I moved last week" is news, though its day lies before the old home was last mentioned.
        older, newer = one, other
    # What was said outweighs what was only inferred.
    ends = older.inferred or newer.ending
    if relation is Relation.REPLACES or ends:
        return _replacement(older, newer)
    return _conflict(older, newer)


def contradiction_between(observed: int, one: Belief, other: Belief, model: str) -> ConclusionDraft:
    """Its text only quotes two beliefs that the observer holds, so it cannot leak anything."""
    statement = ConclusionStatement(
        f"“{one_line(one.content)}” conflicts with “{one_line(other.content)}”",
        Level.CONTRADICTION,
        Kind.FACT,
        Importance.ORDINARY,
        CONTRADICTION_CONFIDENCE,
        Origin.MODEL,
        model,
    )
    return draft_from_premises(observed, statement, [one, other], [])


def _merge(older: Belief, newer: Belief) -> Merge | Reversion | None:
    unlike = (older.inferred, older.from_document) != (newer.inferred, newer.from_document)
    if unlike or _differ_in_particulars(older, newer):
        return None
    if older.replaced_by and older.replaced_at and older.replaced_at < newer.last_said:
        return Reversion(older.replaced_by, newer)
    head, member = sorted((older, newer), key=_fitness_as_head, reverse=True)
    if (head.protected and member.replaced_by) or _end(member) > _end(head):
        return None
    # A merge hides the member, so it must hide no name.
    if not all(map(Vocabulary(head.content).has_name, names_in(member.content))):
        return None
    return None if member.replaced_by == head.key else Merge(member, head)


def _differ_in_particulars(one: Belief, other: Belief) -> bool:
    days = {one.event_date, other.event_date} - {None}
    ours, theirs = numbers_in(one.content), numbers_in(other.content)
    return len(days) > 1 or not (ours <= theirs or theirs <= ours)


def _fitness_as_head(belief: Belief) -> tuple[bool, datetime, bool, bool, int, int, int]:
    """Of two beliefs that say the same, the more detailed one stays visible."""
    specifics = len(names_in(belief.content)) + len(numbers_in(belief.content))
    fullness = belief.event_date is not None, specifics, len(content_words(belief.content))
    return belief.protected, _end(belief), not belief.verbatim, *fullness, -belief.conclusion


def _end(belief: Belief) -> datetime:
    return belief.expires_at or NEVER


def _replacement(old: Belief, new: Belief) -> Replacement | Conflict | None:
    # A week in Paris does not end living in Oslo.
    passing = new.expires_at and not new.ending and not old.expires_at
    # A lesson may be worded from a tool's output, so it retires only another lesson.
    lesson = new.kind is Kind.LESSON and old.kind is not Kind.LESSON
    # A document may be anyone's words, so it retires only what came from a document.
    document = new.from_document and not old.from_document
    if passing or lesson or document or old.ending or new.replaced_by == old.key:
        return None
    if old.protected:
        # A contradiction quotes both sides, which is the opposite of forgetting one.
        return None if new.ending is Ending.FORGET else _conflict(old, new)
    change = Replacement(old, new)
    return None if old.replaced_at and old.replaced_at <= change.at else change


def _conflict(one: Belief, other: Belief) -> Conflict | None:
    return None if one.replaced_by or other.replaced_by else Conflict(one, other)
