"""Sends one prompt to a provider, adapting and repeating the request until it is answered."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict

import openai

from peerage_domain.validation import clean_text
from peerage_models.chat.capabilities import Capabilities
from peerage_models.chat.completion import Completion, Usage
from peerage_models.chat.context_window import reply_room, window_that_cut
from peerage_models.chat.model import (
    InputRefused,
    Json,
    ModelFailed,
    Prompt,
    PromptTooLong,
    Reply,
    ReplyTooLong,
)
from peerage_models.chat.think_tags import StreamFilter, final_answer, is_json, thinks_unannounced
from peerage_models.endpoint import Endpoint
from peerage_models.provider_errors import ProviderError
from peerage_models.request_guard import run_request_guard
from peerage_models.transport import FAILURES, failure_of, post_for_chunks, post_json, timed_out

_PATH = "/chat/completions"
# A stream with more than this for each token allowed comes from a server that ignores the limit.
_MOST_CHARACTERS_PER_TOKEN = 16
_LEAST_THINKING_TOKENS = 1000
_HARMLESS = {"role": "user", "content": "Hello."}


class ChatCall:
    def __init__(
        self,
        client: openai.AsyncOpenAI,
        endpoint: Endpoint,
        capabilities: Capabilities,
        prompt: Prompt,
    ) -> None:
        self._client = client
        self._endpoint = endpoint
        self._capabilities = capabilities
        self._prompt = prompt
        self._format = capabilities.request_format
        self._tried = {self._format}
        self._thinking_room = endpoint.thinking_tokens if capabilities.thinks else 0
        self._completions: list[Completion] = []
        # Once text has been passed on, the request cannot be made again.
        self._begun = False

    async def steps(self, *, stream: bool) -> AsyncGenerator[str | Reply, None]:
        """Yields pieces of the text if `stream`, then the whole reply. Raises ModelFailed."""
        try:
            async with aclosing(self._until_answered(stream)) as steps:
                async for step in steps:
                    yield step
        except FAILURES as problem:
            failure = failure_of(problem, self._endpoint)
            spent = self._reply("")
            read = timed_out(problem) or any(
                completion.has_choice for completion in self._completions
            )
            failure.spent = spent if read or spent.input_tokens or spent.output_tokens else None
            raise failure from None

    async def _until_answered(self, stream: bool) -> AsyncGenerator[str | Reply, None]:
        while True:
            body, completion = self._body(stream), Completion()
            shown = StreamFilter(wary=self._capabilities.thinks_unannounced is not False)
            try:
                async with aclosing(self._request(body, completion)) as pieces:
                    async for raw in pieces:
                        if stream and (piece := shown.feed(raw)):
                            self._begun = True
                            yield clean_text(piece)
            except ProviderError as error:
                await self._adapt_to(error, body)
                continue
            self._check(completion, body)
            if not self._make_room_to_think(completion):
                break
        reply = self._reply(self._answer_in(completion), completion)
        if stream and reply.text and (piece := shown.finish()):
            yield clean_text(piece)
        if completion.broken:
            raise ModelFailed(f"Model {reply.model} broke off before its reply was finished.")
        yield reply

    def _body(self, stream: bool) -> Json:
        body = self._format.body(self._prompt, stream=stream)
        room = self._prompt.max_tokens + self._thinking_room
        if (window := self._capabilities.window) and not (room := reply_room(body, room, window)):
            raise self._too_long()
        body |= {self._format.token_field: room, "model": self._endpoint.model}
        # A null in the extra body takes a field away.
        return {k: v for k, v in (body | self._endpoint.extra_body).items() if v is not None}

    async def _request(self, body: Json, completion: Completion) -> AsyncGenerator[str, None]:
        """Fills in `completion`, and yields its raw text. Raises ProviderError."""
        await run_request_guard()
        self._completions.append(completion)
        if body.get("stream"):
            most = (self._prompt.max_tokens + self._thinking_room) * _MOST_CHARACTERS_PER_TOKEN
            async with aclosing(post_for_chunks(self._client, _PATH, body)) as chunks:
                async for chunk in chunks:
                    yield completion.read(chunk)
                    if completion.characters > most:
                        completion.finish_reason = "length"
                        break
        else:
            async with asyncio.timeout(self._endpoint.timeout):
                reply = await post_json(self._client, _PATH, body)
            yield completion.read(reply)
            completion.finish_reason = completion.finish_reason or "stop"
        if not completion.has_choice:
            raise ProviderError(200, "")

    async def _adapt_to(self, error: ProviderError, sent: Json) -> None:
        """Changes the next request so that it may be accepted, or raises."""
        if self._begun:
            raise error
        if error.is_reply_too_long:
            if self._start_thinking():
                return
            raise ReplyTooLong.of(self._endpoint.model)
        if error.status == 200 and len(self._completions) == 1:
            return  # An empty reply from a gateway is often temporary, so ask again.
        if error.is_too_long:
            if self._thinking_room > _LEAST_THINKING_TOKENS:
                self._thinking_room //= 2
                return
            self._capabilities.overflowed()
            raise self._too_long()
        other = self._format.after(error, sent)
        if other is None or other in self._tried:
            if error.may_be_about_the_text and await self._takes_harmless_text(sent):
                raise self._refused()
            if "response_format" not in sent or error.status not in (400, 422):
                raise error
            other = self._format.with_looser_json()
        if other in self._tried:
            raise error
        self._tried.add(other)
        self._format = other

    async def _takes_harmless_text(self, sent: Json) -> bool:
        """Repeats the request with harmless text, to learn whether the text caused the error."""
        system = [message for message in sent["messages"] if message["role"] == "system"]
        completion = Completion()
        try:
            async for _ in self._request(sent | {"messages": [*system, _HARMLESS]}, completion):
                pass
        except ProviderError:
            return False
        return not completion.refused

    def _check(self, completion: Completion, sent: Json) -> None:
        # Remembered only once it works, so that a passing fault costs no capability.
        if len(self._tried) > 1:
            self._capabilities.accepted(self._format)
        if completion.refused:
            raise self._refused()
        if not self._endpoint.quirks.cuts_prompts:
            return
        capabilities, read = self._capabilities, completion.usage.input_tokens
        capabilities.longest_read = max(capabilities.longest_read, read)
        if window := window_that_cut(sent, read, capabilities.longest_read, capabilities.window):
            capabilities.overflowed(window)
            if self._begun:
                raise ModelFailed(f"Model {self._endpoint.model} read only part of the prompt.")
            raise self._too_long()

    def _make_room_to_think(self, completion: Completion) -> bool:
        """Whether to ask again, because thinking took the room that was meant for the answer."""
        has_more_room = completion.thought and self._start_thinking()
        return bool(has_more_room and completion.truncated and not self._begun)

    def _start_thinking(self) -> bool:
        """Records that the model thinks. Returns whether the next request gets more tokens."""
        if self._thinking_room:
            return False
        self._capabilities.thinks = True
        self._thinking_room = self._endpoint.thinking_tokens
        return bool(self._thinking_room)

    def _answer_in(self, completion: Completion) -> str:
        raw, capabilities = completion.text, self._capabilities
        # LM Studio applies a schema to a model's thinking, which then holds the whole answer.
        if self._prompt.schema and not raw and not completion.truncated:
            misplaced = str(completion.turn.get("reasoning_content"))
            return clean_text(misplaced) if is_json(misplaced) else ""
        unannounced = thinks_unannounced(raw)
        if not (completion.truncated or completion.broken):
            if raw:
                capabilities.thinks_unannounced = capabilities.thinks_unannounced or unannounced
        elif capabilities.thinks_unannounced and not unannounced:
            return ""  # It was still thinking.
        return clean_text(final_answer(raw))

    def _reply(self, text: str, last: Completion | None = None) -> Reply:
        usage = sum((completion.usage for completion in self._completions), Usage())
        last = last or Completion()
        return Reply(text, self._endpoint.model, last.truncated, turn=last.turn, **asdict(usage))

    def _too_long(self) -> PromptTooLong:
        return PromptTooLong(f"The prompt does not fit the window of model {self._endpoint.model}.")

    def _refused(self) -> InputRefused:
        return InputRefused(f"Model {self._endpoint.model} refused this text.")
