"""The request fields that a provider accepts, and what to try when it refuses one."""

import json
import re
from dataclasses import dataclass, replace
from enum import IntEnum

from peerage_models.chat.model import Json, Prompt
from peerage_models.chat.step_downs import StepDownKind
from peerage_models.provider_errors import ProviderError

_ABOUT_FORMAT = re.compile(r"response.?format|json.?(?:schema|object|mode)|schema|grammar", re.I)
_ABOUT_TOOLS = re.compile(r"tool|function.(?:call|declaration)", re.IGNORECASE)
_ABOUT_EFFORT = re.compile(r"reasoning.?effort|think", re.IGNORECASE)
_ABOUT_STREAMING = re.compile(r"\bstream(?:ing)?\b", re.IGNORECASE)


class JsonMode(IntEnum):
    """Ways to ask for JSON, strictest first."""

    SCHEMA = 0
    OBJECT_WITH_SCHEMA = 1  # llama-cpp-python enforces a schema only in this form.
    OBJECT = 2
    PROMPT_ONLY = 3


@dataclass(frozen=True, slots=True)
class RequestFormat:
    json_mode: JsonMode = JsonMode.SCHEMA
    # The schema is written into the prompt even when it is also sent as `response_format`.
    shows_schema: bool = False
    token_field: str = "max_tokens"
    temperature: float | None = 0
    effort: str = ""
    # Recent GPT models take tools only when this is "none".
    effort_with_tools: str = ""
    streams: bool = True
    stream_usage: bool = True
    tools: bool = True

    def body(self, prompt: Prompt, *, stream: bool) -> Json:
        """The request body, without the model's name and the limit on the reply."""
        body: Json = {"messages": self._messages(prompt)}
        if self.temperature is not None:
            body["temperature"] = self.temperature
        if prompt.schema and self.json_mode < JsonMode.PROMPT_ONLY:
            body["response_format"] = self._response_format(prompt.schema)
        if prompt.tools and self.tools:
            body["tools"] = list(prompt.tools)
        if effort := self.effort_with_tools if "tools" in body else self.effort:
            body["reasoning_effort"] = effort
        if stream and self.streams:
            body["stream"] = True
            if self.stream_usage:
                body["stream_options"] = {"include_usage": True}
        return body

    def after(self, error: ProviderError, sent: Json) -> "RequestFormat | None":
        """The format to try next, or None if the error names no part of the request."""
        if error.status not in (400, 404, 415, 422, 500, 501):
            return None
        words = error.words
        if "response_format" in sent and _ABOUT_FORMAT.search(words):
            return self.with_looser_json()
        if self.token_field in words:
            other = {"max_tokens", "max_completion_tokens"} - {self.token_field}
            return replace(self, token_field=other.pop())
        if "temperature" in sent and "temperature" in words:
            return replace(self, temperature=None)
        if "stream_options" in sent and "stream_options" in words:
            return replace(self, stream_usage=False)
        if _ABOUT_EFFORT.search(words) and (other_effort := self._with_other_effort(sent)):
            return other_effort
        if "tools" in sent and _ABOUT_TOOLS.search(words):
            return replace(self, tools=False)
        if "stream" in sent and error.status == 400 and _ABOUT_STREAMING.search(words):
            return replace(self, streams=False)
        return None

    def with_looser_json(self) -> "RequestFormat":
        return replace(self, json_mode=JsonMode(self.json_mode + 1))

    def steps_down_from(self, first: "RequestFormat") -> list[StepDownKind]:
        unenforced = self.json_mode > max(first.json_mode, JsonMode.OBJECT_WITH_SCHEMA)
        lost = {
            StepDownKind.NO_SCHEMA: unenforced,
            StepDownKind.NO_TOOLS: not self.tools,
            StepDownKind.NO_EFFORT: self.effort != first.effort,
            StepDownKind.NO_THINKING_WITH_TOOLS: (
                self.tools and self.effort_with_tools == "none" != first.effort
            ),
            StepDownKind.NO_STREAMING: not self.streams,
        }
        return [kind for kind, is_lost in lost.items() if is_lost]

    def _with_other_effort(self, sent: Json) -> "RequestFormat | None":
        if "tools" in sent and self.effort_with_tools != "none":
            return replace(self, effort_with_tools="none")
        return replace(self, effort="", effort_with_tools="") if self.effort else None

    def _messages(self, prompt: Prompt) -> list[Json]:
        if not prompt.schema or (self.json_mode is JsonMode.SCHEMA and not self.shows_schema):
            return list(prompt.messages)
        first, *rest = prompt.messages
        shape = (
            f"\n\nReply with one JSON object that fits this schema:\n{json.dumps(prompt.schema)}"
        )
        return [{**first, "content": first["content"] + shape}, *rest]

    def _response_format(self, schema: Json) -> Json:
        if self.json_mode is JsonMode.SCHEMA:
            return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        if self.json_mode is JsonMode.OBJECT_WITH_SCHEMA:
            return {"type": "json_object", "schema": schema}
        return {"type": "json_object"}
