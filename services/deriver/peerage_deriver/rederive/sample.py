"""Measures the extraction prompts of some sessions, without sending one."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from dataclasses import astuple, dataclass
from typing import NamedTuple, Protocol

from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.excerpts.selection import excerpt_drafts
from peerage_deriver.extraction.prompt import prompt_for
from peerage_deriver.extraction.window import LEAD_TURNS, next_turns, tokens_in_window, window_of
from peerage_deriver.sessions.turns import Turn
from peerage_domain.memory import Role
from peerage_models.tokens import count_tokens

# These bound the time that an estimate takes, however long the history is.
MAX_SESSIONS = 40
MAX_WINDOWS = 80


@dataclass(frozen=True, slots=True)
class Windows:
    """Totals over windows. They are fractions when a sample is scaled up."""

    calls: float = 0
    # Instructions, schema and transcript, without remembered notes.
    prompt_tokens: float = 0
    # The number of excerpts is used as an estimate of the number of notes.
    notes: float = 0
    people: float = 0

    def plus(self, other: "Windows", times: float = 1) -> "Windows":
        return Windows(*(a + times * b for a, b in zip(astuple(self), astuple(other), strict=True)))


class Size(NamedTuple):
    """`weight` is the session's tokens as a window counts them, plus 1 for each message."""

    session: int
    messages: int
    weight: int


class Sample(NamedTuple):
    """The first `windows` of a session, which represent sessions with this total `weight`."""

    session: int
    windows: int
    weight: int


class Session(Protocol):
    """A session that is stored, or one that is about to be imported."""

    def configuration(self, turn: Turn | None = None) -> Configuration: ...

    async def turns_after(self, position: int) -> list[Turn]:
        """Returns at most as many turns as one window may hold."""


def samples_of(sizes: list[Size]) -> list[Sample]:
    """Splits `sizes`, which are smallest first, into groups and samples the middle of each."""
    count = min(len(sizes), MAX_SESSIONS)
    runs = (sizes[n * len(sizes) // count : (n + 1) * len(sizes) // count] for n in range(count))
    return [
        Sample(run[len(run) // 2].session, MAX_WINDOWS // count, sum(size.weight for size in run))
        for run in runs
    ]


async def measure(samples: Iterable[tuple[Sample, Session]]) -> Windows:
    total = Windows()
    for sample, session in samples:
        measured, weight = Windows(), 0
        async for earlier, turns in _window_turns(session, sample.windows):
            measured = measured.plus(await asyncio.to_thread(_measured, session, earlier, turns))
            weight += len(turns) + sum(map(tokens_in_window, turns))
        total = total.plus(measured, sample.weight / max(weight, 1))
    return total


async def _window_turns(
    session: Session, most: int
) -> AsyncIterator[tuple[list[Turn], list[Turn]]]:
    """The turns of the session's first windows, each with those just before."""
    earlier: list[Turn] = []
    for _ in range(most):
        if not (backlog := await session.turns_after(earlier[-1].position if earlier else 0)):
            return
        turns = next_turns(backlog)
        yield earlier, turns
        earlier = [*earlier, *turns][-LEAD_TURNS:]


def _measured(session: Session, earlier: list[Turn], turns: list[Turn]) -> Windows:
    ignored = tuple(session.configuration().ignore_patterns)
    window = window_of(turns, earlier, ignored)
    if not window.citable:
        return Windows()
    prompt = prompt_for(window, [], session.configuration(window.citable[0].turn))
    sent = [json.dumps(prompt.schema), *(message["content"] for message in prompt.messages)]
    notes = sum(
        len(excerpt_drafts(turn, ignored, previous))
        for previous, turn in zip([None, *turns], turns, strict=False)
    )
    people = {line.turn.author for line in window.citable if line.turn.role is Role.PERSON}
    return Windows(1, sum(map(count_tokens, sent)), notes, len(people))
