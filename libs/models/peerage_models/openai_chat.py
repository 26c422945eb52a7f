"""A chat model behind any OpenAI-compatible endpoint."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any

import openai

from peerage_domain.validation import clean_text
from peerage_models.chat import Prompt, PromptTooLong, Reply
from peerage_models.clearance import await_clearance
from peerage_models.dialect import Dialect, is_too_long
from peerage_models.endpoint import Endpoint
from peerage_models.thinking import StreamFilter, final_answer, thinks_unannounced

# The client hands over whatever the server sent, so a malformed reply shows as one of these.
_FAILURES = (openai.OpenAIError, TimeoutError, AttributeError, LookupError, TypeError, ValueError)


class OpenAIChat:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = endpoint.connect()
        self._dialect = Dialect()
        self._thinks_unannounced: bool | None = None

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, prompt: Prompt) -> Reply:
        with self._translated_failures():
            async with asyncio.timeout(self._endpoint.timeout):
                response = await self._send(prompt, stream=False)
            choice = response.choices[0]
            turn = choice.message.model_dump(exclude_unset=True, warnings=False)
            return self._reply(
                choice.message.content or "", choice.finish_reason, response.usage, turn
            )

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        shown = StreamFilter(wary=self._thinks_unannounced is not False)
        finish_reason, usage = None, None
        with self._translated_failures():
            async with await self._send(prompt, stream=True) as chunks:
                async for chunk in chunks:
                    usage = chunk.usage or usage
                    for choice in (chunk.choices or [])[:1]:
                        finish_reason = choice.finish_reason or finish_reason
                        if piece := shown.feed(choice.delta.content or ""):
                            yield clean_text(piece)
        reply = self._reply(shown.reply, finish_reason, usage, {})
        if reply.text and (piece := shown.finish()):
            yield clean_text(piece)
        yield reply

    async def _send(self, prompt: Prompt, *, stream: bool) -> Any:
        dialect, tried = self._dialect, set()
        while True:
            tried.add(dialect)
            body = dialect.body(prompt, stream=stream)
            await await_clearance()
            try:
                response = await self._client.chat.completions.create(
                    model=self._endpoint.model, **body
                )
            except openai.APIStatusError as refusal:
                if is_too_long(refusal.status_code, refusal.message):
                    raise PromptTooLong(
                        f"The prompt does not fit the window of model {self._endpoint.model}."
                    ) from None
                other = dialect.after_refusal(body, refusal.status_code, refusal.message)
                if other is None or other in tried:
                    raise
                dialect = other
            else:
                # Remembered only once it works, so that a passing fault costs no capability.
                if len(tried) > 1:
                    self._dialect = dialect
                return response

    def _reply(self, raw: str, finish_reason: str | None, usage: Any, turn: Any) -> Reply:
        truncated = finish_reason == "length"
        text = final_answer(raw)
        if truncated and self._thinks_unannounced and not thinks_unannounced(raw):
            text = ""  # It was still thinking.
        if raw and not truncated:
            self._thinks_unannounced = self._thinks_unannounced or thinks_unannounced(raw)
        return Reply(
            text=clean_text(text),
            model=self._endpoint.model,
            truncated=truncated,
            input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
            output_tokens=getattr(usage, "completion_tokens", 0) or 0,
            turn=turn,
        )

    @contextmanager
    def _translated_failures(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as problem:
            raise self._endpoint.failure(problem) from None
