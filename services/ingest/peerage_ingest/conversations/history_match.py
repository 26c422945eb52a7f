"""Matches a history that a client has resent against the stored conversations.

A wrong match can retire turns that were never edited, while a missed one only stores a turn in
another place. So a doubtful match retires nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

# Equal texts have equal numbers. None is a stored text that the client did not send.
Text = int | None


class EarlierTurn(NamedTuple):
    said: int
    reply: int


@dataclass(frozen=True, slots=True)
class History:
    # The newest turn's pieces. Of an earlier turn, only the first piece is compared.
    said: list[int]
    earlier: list[EarlierTurn]
    # The newest turn's number as the client counts, from 1.
    number: int


@dataclass(frozen=True, slots=True)
class StoredTurn:
    said: list[Text]
    replies: list[Text]
    # It was said in answer to another reply than the one stored before it.
    branched: bool
    # It was sent again, perhaps by another conversation that has gone the same way so far.
    shared: bool


@dataclass(frozen=True, slots=True)
class Thread:
    """The stored turns of one conversation, by number."""

    turns: Mapping[int, StoredTurn]
    # The client vouches that these turns are its own, and that it counts from the first.
    known: bool
    # The newest turn's words alone are enough to find it here, as they are for a retry.
    repeatable: bool


@dataclass(frozen=True, slots=True)
class Match:
    # An index into the threads that were given.
    thread: int
    number: int
    # How many of the earlier turns are stored there, and how many of their replies.
    evidence: tuple[int, int]
    repeated: bool
    # How many turns it would retire.
    lost: int
    branched: bool
    # No other conversation could have sent this history. Only then may turns be retired.
    sure: bool


def best_match(history: History, threads: Sequence[Thread], *, resumed: bool) -> Match | None:
    """Returns the best match, the last of equals. A `resumed` turn matches only a stored copy."""
    matches = [
        found for at, thread in enumerate(threads) for found in _matches(history, thread, at)
    ]
    most = max((found.evidence for found in matches), default=(0, 0))
    alone = sum(found.evidence == most and (found.sure or any(most)) for found in matches) == 1
    matches = [
        found if alone and found.evidence == most else replace(found, sure=False)
        for found in matches
    ]
    return max(
        (
            found
            for found in matches
            if found.repeated or (not resumed and (found.sure or not found.lost))
        ),
        key=lambda found: (
            found.evidence,
            -found.lost,
            found.number == history.number,
            found.thread,
        ),
        default=None,
    )


def _matches(history: History, thread: Thread, at: int) -> Iterator[Match]:
    if (found := _match_at(history, thread, at, history.number)) and (
        any(found.evidence) or found.sure or (found.repeated and thread.repeatable)
    ):
        yield found
    # A client that drops its oldest turns numbers them too low. It must match a stored reply.
    for number in sorted(_later_numbers(history, thread)):
        if (found := _match_at(history, thread, at, number)) and found.evidence[1]:
            yield found


def _later_numbers(history: History, thread: Thread) -> set[int]:
    return {
        number + back
        for back, sent in enumerate(reversed(history.earlier), start=1)
        for number, stored in thread.turns.items()
        if stored.said[0] == sent.said and number + back > history.number
    }


def _match_at(history: History, thread: Thread, at: int, number: int) -> Match | None:
    turns, first = thread.turns, number - len(history.earlier)
    # A turn may be missing because it was forgotten, or was said while memory was down.
    pairs = [(turns[n], sent) for n, sent in enumerate(history.earlier, first) if n in turns]
    if any(stored.said[0] != sent.said for stored, sent in pairs):
        return None
    evidence = len(pairs), sum(sent.reply in stored.replies for stored, sent in pairs)
    existing, branched = turns.get(number), _is_branched(history, turns.get(number - 1))
    if thread.known:
        sure = bool(pairs or existing)
    else:
        # Two conversations that opened alike are told apart by the replies that they got.
        same_branch = branched in (None, bool(existing and existing.branched))
        sure = bool(pairs) and not pairs[-1][0].shared and same_branch
    repeated = existing is not None and existing.said == history.said
    lost = sum(n >= number for n in turns) - repeated
    return Match(at, number, evidence, repeated, lost, bool(branched), sure)


def _is_branched(history: History, before: StoredTurn | None) -> bool | None:
    """None if there is no reply to compare, as when it has been forgotten."""
    if not (before and before.replies and history.earlier):
        return None
    return history.earlier[-1].reply not in before.replies
