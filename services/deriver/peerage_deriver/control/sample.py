"""Measures the extraction prompts of some sessions, without sending one."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import astuple, dataclass

from peerage_deriver.excerpts.selection import verbatim_findings
from peerage_deriver.extraction.prompt import prompt_for
from peerage_deriver.extraction.window import (
    LEAD_TURNS,
    TOOL_TOKENS,
    next_turns,
    window_of,
)
from peerage_deriver.extraction.worker import MAX_WINDOW_TOKENS, MAX_WINDOW_TURNS
from peerage_deriver.sessions.threads import Thread
from peerage_domain.memory import MessageKind, Role, Turn
from peerage_models.tokens import count_tokens
from peerage_store.statements import Pool, Row

# These bound the time that an estimate takes, however long the history is.
MAX_SESSIONS = 40
MAX_WINDOWS = 80


@dataclass(frozen=True, slots=True)
class Windows:
    """Sums over windows. They are fractions where a sample stands for more."""

    calls: float = 0
    # Instructions, schema and transcript, without remembered notes.
    prompt_tokens: float = 0
    # What the scorer would keep stands for what a model will note.
    notes: float = 0
    people: float = 0

    def plus(self, other: "Windows", times: float = 1) -> "Windows":
        return Windows(*(a + times * b for a, b in zip(astuple(self), astuple(other), strict=True)))


async def measure(pool: Pool, sizes: list[Row]) -> Windows:
    """`sizes` are sessions, smallest first. One of each run of them stands for the whole run."""
    count, total = min(len(sizes), MAX_SESSIONS), Windows()
    for number in range(count):
        alike = sizes[number * len(sizes) // count : (number + 1) * len(sizes) // count]
        if thread := await Thread.load(pool, alike[len(alike) // 2]["session_id"]):
            sample, weight = Windows(), 0
            async for earlier, turns in _stretches(pool, thread, MAX_WINDOWS // count):
                sample = sample.plus(await asyncio.to_thread(_measured, thread, earlier, turns))
                weight += sum(map(_weight, turns))
            total = total.plus(sample, sum(row["weight"] for row in alike) / max(weight, 1))
    return total


async def _stretches(
    pool: Pool, thread: Thread, most: int
) -> AsyncIterator[tuple[list[Turn], list[Turn]]]:
    """The turns of the session's first windows, each with those just before."""
    earlier: list[Turn] = []
    for _ in range(most):
        after = earlier[-1].position if earlier else 0
        backlog = await thread.turns(
            pool, after=after, through=thread.last_position, limit=MAX_WINDOW_TURNS
        )
        if not backlog:
            return
        turns = next_turns(backlog, MAX_WINDOW_TOKENS)
        yield earlier, turns
        earlier = [*earlier, *turns][-LEAD_TURNS:]


def _measured(thread: Thread, earlier: list[Turn], turns: list[Turn]) -> Windows:
    ignored = tuple(thread.configuration().ignore_patterns)
    window = window_of(turns, earlier, ignored)
    if not window.citable:
        return Windows()
    prompt = prompt_for(window, [], thread.configuration(window.citable[0].turn))
    sent = [json.dumps(prompt.schema), *(message["content"] for message in prompt.messages)]
    notes = sum(
        len(verbatim_findings(turn, ignored, previous))
        for previous, turn in zip([None, *turns], turns, strict=False)
    )
    people = {line.turn.author for line in window.citable if line.turn.role is Role.PERSON}
    return Windows(1, sum(map(count_tokens, sent)), notes, len(people))


def _weight(turn: Turn) -> int:
    is_text = turn.kind is MessageKind.TEXT
    return 1 + (turn.token_count if is_text else min(turn.token_count, TOOL_TOKENS))
