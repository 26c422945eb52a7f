"""Finds where a history that a client has resent fits the stored conversations.

A wrong fit can retire turns that were never edited, while a missed one only stores a turn in
another place. So a fit that is in doubt retires nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

# Equal texts have equal numbers. None is a stored text that the client did not send.
Text = int | None


class Earlier(NamedTuple):
    said: int
    reply: int


@dataclass(frozen=True, slots=True)
class History:
    # The newest turn's pieces. Of an earlier turn, only the first piece is compared.
    said: list[int]
    earlier: list[Earlier]
    # The newest turn's number as the client counts, from 1.
    number: int


@dataclass(frozen=True, slots=True)
class Stored:
    said: list[Text]
    replies: list[Text]
    # It was said in answer to another reply than the one stored before it.
    branched: bool
    # It was sent again, perhaps by another conversation that has gone the same way so far.
    shared: bool


@dataclass(frozen=True, slots=True)
class Thread:
    """The stored turns of one conversation, by number."""

    turns: Mapping[int, Stored]
    # The client vouches that these turns are its own, and that it counts from the first.
    known: bool
    # The newest turn's words alone are enough to find it here, as they are for a retry.
    repeatable: bool


@dataclass(frozen=True, slots=True)
class Fit:
    # Its place among the threads that were given.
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


def best_fit(history: History, threads: Sequence[Thread], *, resumed: bool) -> Fit | None:
    """Of threads that fit equally well, the last. A turn that is `resumed` is only looked up."""
    fits = [fit for at, thread in enumerate(threads) for fit in _fits(history, thread, at)]
    most = max((fit.evidence for fit in fits), default=(0, 0))
    alone = sum(fit.evidence == most and (fit.sure or any(most)) for fit in fits) == 1
    fits = [fit if alone and fit.evidence == most else replace(fit, sure=False) for fit in fits]
    return max(
        (fit for fit in fits if fit.repeated or (not resumed and (fit.sure or not fit.lost))),
        key=lambda fit: (fit.evidence, -fit.lost, fit.number == history.number, fit.thread),
        default=None,
    )


def _fits(history: History, thread: Thread, at: int) -> Iterator[Fit]:
    if (fit := _fit(history, thread, at, history.number)) and (
        any(fit.evidence) or fit.sure or (fit.repeated and thread.repeatable)
    ):
        yield fit
    # A client that drops its oldest turns counts too few, and must show a reply that it got.
    for number in sorted(_later_numbers(history, thread)):
        if (fit := _fit(history, thread, at, number)) and fit.evidence[1]:
            yield fit


def _later_numbers(history: History, thread: Thread) -> set[int]:
    return {
        number + back
        for back, sent in enumerate(reversed(history.earlier), start=1)
        for number, stored in thread.turns.items()
        if stored.said[0] == sent.said and number + back > history.number
    }


def _fit(history: History, thread: Thread, at: int, number: int) -> Fit | None:
    turns, first = thread.turns, number - len(history.earlier)
    # A turn may be missing because it was forgotten, or was said while memory was down.
    pairs = [(turns[n], sent) for n, sent in enumerate(history.earlier, first) if n in turns]
    if any(stored.said[0] != sent.said for stored, sent in pairs):
        return None
    evidence = len(pairs), sum(sent.reply in stored.replies for stored, sent in pairs)
    occupant, branched = turns.get(number), _is_branched(history, turns.get(number - 1))
    if thread.known:
        sure = bool(pairs or occupant)
    else:
        # Two conversations that opened alike are told apart by the replies that they got.
        same_branch = branched in (None, bool(occupant and occupant.branched))
        sure = bool(pairs) and not pairs[-1][0].shared and same_branch
    repeated = occupant is not None and occupant.said == history.said
    lost = sum(n >= number for n in turns) - repeated
    return Fit(at, number, evidence, repeated, lost, bool(branched), sure)


def _is_branched(history: History, before: Stored | None) -> bool | None:
    """None if there is no reply to compare, as when it has been forgotten."""
    if not (before and before.replies and history.earlier):
        return None
    return history.earlier[-1].reply not in before.replies
