"""One question's calls to its model: what they were shown, what they cost, and the time left."""

import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing
from typing import TypeVar

from peerage.v1.dialectic_pb2 import Answer
from peerage_dialectic.evidence.entries import Dossier, Entry
from peerage_dialectic.question import Question
from peerage_dialectic.reasoning.prompt import Step, Window, write
from peerage_models.chat.model import ChatModel, Prompt, PromptTooLong, Reply
from peerage_models.request_guard import Check, guard_requests

_T = TypeVar("_T")

_SHRINK = 0.6
# A call may well take longer than the one before it.
_TIME_MARGIN = 1.2


class Consultation:
    def __init__(
        self,
        model: ChatModel,
        window: Window,
        question: Question,
        dossier: Dossier,
        ends_at: float,
        check: Check,
    ) -> None:
        self.question = question
        self.shown: dict[int, str] = {}
        # Holds the model's name and the counts.
        self.spent = Answer()
        self._model = model
        self._window = window
        self._dossier = dossier
        self._ends_at = ends_at
        self._check = check
        self._slowest = 0.0

    @property
    def prompt_limit(self) -> int:
        return self._window.bound(self.question.level.prompt_tokens)

    def has_time_for(self, calls: int) -> bool:
        return time.monotonic() + calls * self._slowest * _TIME_MARGIN < self._ends_at

    def show(self, entries: Iterable[Entry]) -> None:
        self.shown.update((entry.number, entry.text) for entry in entries)

    async def fitted(self, step: Step, send: Callable[[Prompt], Awaitable[_T]]) -> _T:
        """Sends the step with less and less evidence, until the model's window takes it."""
        limit = first_limit = self.prompt_limit
        shown_before = dict(self.shown)
        while (written := write(step, self.question, self._dossier, limit)).shown:
            self.show(written.shown)
            try:
                result = await send(written.prompt)
            except PromptTooLong:
                self.shown.clear()
                self.shown.update(shown_before)
                limit = int(min(limit, written.tokens) * _SHRINK)
            else:
                if limit < first_limit:
                    self._window.narrow(limit)
                return result
        raise PromptTooLong("The model's window is too small for the question and its evidence.")

    async def complete(self, prompt: Prompt) -> Reply:
        started = time.monotonic()
        with guard_requests(self._check):
            reply = await self._model.complete(prompt)
        self._slowest = max(self._slowest, time.monotonic() - started)
        self._count(reply)
        return reply

    async def stream(self, prompt: Prompt, take: Callable[[str], None]) -> None:
        with guard_requests(self._check):
            async with aclosing(self._model.stream(prompt)) as steps:
                async for step in steps:
                    if isinstance(step, Reply):
                        self._count(step)
                    else:
                        take(step)

    def _count(self, reply: Reply) -> None:
        self.spent.model, self.spent.truncated = reply.model, reply.truncated
        self.spent.model_calls += 1
        self.spent.input_tokens += reply.input_tokens
        self.spent.output_tokens += reply.output_tokens
