"""Tracing, queueing and fallback, each wrapped around the chat interface."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from opentelemetry import trace

from peerage_domain.errors import ModelUnavailable
from peerage_models import telemetry
from peerage_models.chat.model import ChatModel, Prompt, PromptTooLong, Reply
from peerage_models.chat.reply_counter import count_reply

tracer = trace.get_tracer(__name__)


class TracedModel:
    def __init__(self, inner: ChatModel, model: str, task: str) -> None:
        self._inner = inner
        self._model = model
        self._task = str(task)
        self._attributes = {
            **telemetry.request_attributes("chat", model),
            "peerage.task": self._task,
        }

    async def complete(self, prompt: Prompt) -> Reply:
        began = time.perf_counter()
        with trace.use_span(self._start(), end_on_exit=True) as span:
            reply = await self._inner.complete(prompt)
            self._record(span, reply, began)
            return reply

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        began = time.perf_counter()
        # Not made current: the caller runs between the pieces.
        with self._start() as span:
            async with aclosing(self._inner.stream(prompt)) as steps:
                async for step in steps:
                    if isinstance(step, Reply):
                        self._record(span, step, began)
                    yield step

    def _record(self, span: trace.Span, reply: Reply, began: float) -> None:
        count_reply()
        span.set_attributes(telemetry.reply_attributes(reply))
        telemetry.record_call(reply, self._task, time.perf_counter() - began)

    def _start(self) -> trace.Span:
        return tracer.start_span(
            f"chat {self._model}", kind=trace.SpanKind.CLIENT, attributes=self._attributes
        )


class QueuedModel:
    """Limits concurrent calls. Waiting in the provider's own queue would use up the timeout."""

    def __init__(self, inner: ChatModel, slots: asyncio.Semaphore) -> None:
        self._inner = inner
        self._slots = slots

    async def complete(self, prompt: Prompt) -> Reply:
        async with self._slots:
            return await self._inner.complete(prompt)

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        async with self._slots, aclosing(self._inner.stream(prompt)) as steps:
            async for step in steps:
                yield step


class FallbackModel:
    def __init__(self, first: ChatModel, second: ChatModel) -> None:
        self._first = first
        self._second = second

    async def complete(self, prompt: Prompt) -> Reply:
        try:
            return await self._first.complete(prompt)
        except PromptTooLong:
            raise
        except ModelUnavailable:
            return await self._second.complete(prompt)

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply, None]:
        begun = False
        try:
            async with aclosing(self._first.stream(prompt)) as steps:
                async for step in steps:
                    begun = True
                    yield step
        except ModelUnavailable as failure:
            if begun or isinstance(failure, PromptTooLong):
                raise
            async with aclosing(self._second.stream(prompt)) as steps:
                async for step in steps:
                    yield step
