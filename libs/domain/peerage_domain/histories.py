"""Finds where a history that a client has resent fits a session's stored turns.

A wrong fit can retire turns that were never edited, while a missed one only stores a turn in
another place. So whatever is in doubt does not fit.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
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


class Fit(NamedTuple):
    """Of two fits, the greater is the better."""

    same_turns: int
    same_replies: int
    # Minus the number of turns that would be retired.
    spared: int
    whole: bool
    number: int
    branched: bool


def best_fit(history: History, turns: Mapping[int, Stored], *, known: bool) -> Fit | None:
    """`known` says that these turns are this conversation's, and that the client counts from 1."""
    fits = (_fit(history, turns, number) for number in _numbers(history, turns))
    sound = (fit for fit in fits if fit and _is_sound(fit, history, turns, known=known))
    return max(sound, default=None)


def _numbers(history: History, turns: Mapping[int, Stored]) -> Iterator[int]:
    """A client that drops its oldest turns counts too few, and is followed only at the end."""
    last = max(turns, default=0)
    yield history.number
    yield from range(max(last, history.number + 1), last + 1 + len(history.earlier))


def _fit(history: History, turns: Mapping[int, Stored], number: int) -> Fit | None:
    same_turns = same_replies = 0
    branched = False
    for at, sent in enumerate(history.earlier, start=number - len(history.earlier)):
        # A turn may be missing because it was forgotten, or was said while memory was down.
        if stored := turns.get(at):
            if stored.said[0] != sent.said:
                return None
            same_turns += 1
            same_replies += sent.reply in stored.replies
            branched = at == number - 1 and sent.reply not in stored.replies
    repeated = number in turns and turns[number].said == history.said
    lost = sum(at >= number for at in turns) - repeated
    return Fit(same_turns, same_replies, -lost, number == history.number, number, branched)


def _is_sound(fit: Fit, history: History, turns: Mapping[int, Stored], *, known: bool) -> bool:
    occupant = turns.get(fit.number)
    repeated = occupant is not None and occupant.said == history.said
    if not fit.whole:
        return fit.same_replies > 0
    if known:
        return bool(fit.same_turns or occupant or not fit.spared)
    if not fit.same_turns:
        # Such as a program that puts the same examples before each of its questions.
        return repeated and not fit.spared
    # Two conversations that opened alike are told apart by the replies that they got.
    return repeated or occupant is None or occupant.branched == fit.branched
