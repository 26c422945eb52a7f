"""Lowers the token limit on a reply when the model's context window has no room for it."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from peerage_models.chat.model import ChatModel, Prompt, PromptTooLong, Reply, read_json
from peerage_models.tokens import count_tokens
from peerage_runtime.offload import offload_slow

LEAST_REPLY_TOKENS = 1000
# A refusal is forgotten after this long: it may have been temporary, and small prompts cost more.
REFUSAL_SECONDS = 600

_T = TypeVar("_T")


class ReplyLimiter:
    def __init__(self, model: ChatModel, clock: Callable[[], float] = time.monotonic) -> None:
        self._model = model
        self._clock = clock
        # The tokens of the last request that the model refused, its reply's included.
        self._refused = 0
        self._refused_until = float("-inf")

    async def complete(self, prompt: Prompt, *, divisible: bool) -> Reply:
        """Raises PromptTooLong. A `divisible` prompt that is sure to be refused is not sent."""
        size = sum(count_tokens(message["content"]) for message in prompt.messages)
        while True:
            room = prompt.max_tokens
            if self._clock() < self._refused_until:
                if divisible and size + LEAST_REPLY_TOKENS >= self._refused:
                    raise PromptTooLong("The prompt does not fit the model's window.")
                room = min(room, max(LEAST_REPLY_TOKENS, (self._refused - size) // 2))
            try:
                return await self._model.complete(replace(prompt, max_tokens=room))
            except PromptTooLong:
                self._refused, self._refused_until = size + room, self._clock() + REFUSAL_SECONDS
                if room <= LEAST_REPLY_TOKENS:
                    raise

    async def complete_json(
        self, prompt: Prompt, parse: Callable[[Any], _T], *, divisible: bool
    ) -> tuple[_T, str]:
        """Returns the parsed reply, and the name of the model that wrote it."""
        reply = await self.complete(prompt, divisible=divisible)
        parsed: _T = await offload_slow(len(reply.text), lambda: read_json(reply, parse))
        return parsed, reply.model
