"""Makes one question's model calls, and tracks the evidence shown, the tokens and the time."""

import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing
from typing import TypeVar

from peerage.v1.dialectic_pb2 import Answer
from peerage_dialectic.evidence.evidence_set import EvidenceEntry, EvidenceSet
from peerage_dialectic.question import Question
from peerage_dialectic.reasoning.prompt import PromptLimit, ReasoningStep, write_prompt
from peerage_models.chat.model import ChatModel, Prompt, PromptTooLong, Reply
from peerage_models.request_guard import Check, guard_requests

_T = TypeVar("_T")

_SHRINK = 0.6
# A call may well take longer than the one before it.
_TIME_MARGIN = 1.2


class ModelCalls:
    def __init__(
        self,
        model: ChatModel,
        learned_limit: PromptLimit,
        question: Question,
        evidence: EvidenceSet,
        ends_at: float,
        check: Check,
    ) -> None:
        self.question = question
        self.shown: dict[int, str] = {}
        # Holds the model's name and the counts.
        self.spent = Answer()
        self._model = model
        self._learned_limit = learned_limit
        self._evidence = evidence
        self._ends_at = ends_at
        self._check = check
        self._slowest = 0.0

    @property
    def prompt_limit(self) -> int:
        return self._learned_limit.bound(self.question.level.prompt_tokens)

    def has_time_for(self, calls: int) -> bool:
        return time.monotonic() + calls * self._slowest * _TIME_MARGIN < self._ends_at

    def show(self, entries: Iterable[EvidenceEntry]) -> None:
        self.shown.update((entry.number, entry.text) for entry in entries)

    async def send_fitted(self, step: ReasoningStep, send: Callable[[Prompt], Awaitable[_T]]) -> _T:
        """Sends the step with less and less evidence, until the model's window takes it."""
        limit = first_limit = self.prompt_limit
        shown_before = dict(self.shown)
        while (written := write_prompt(step, self.question, self._evidence, limit)).shown:
            self.show(written.shown)
            try:
                result = await send(written.prompt)
            except PromptTooLong:
                self.shown.clear()
                self.shown.update(shown_before)
                limit = int(min(limit, written.tokens) * _SHRINK)
            else:
                if limit < first_limit:
                    self._learned_limit.narrow(limit)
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
