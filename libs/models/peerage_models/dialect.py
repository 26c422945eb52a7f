"""What one provider accepts, learned from what it refuses."""

import json
import re
from dataclasses import dataclass, replace
from enum import IntEnum

from peerage_models.chat import Json, Prompt

_TOO_LONG = re.compile(
    r"context.(?:length|window|size)|too (?:long|large|many tokens)|reduce the length"
    r"|exceeds? the (?:maximum|available|limit)|maximum.{0,30}(?:context|input|prompt)",
    re.IGNORECASE,
)
_ABOUT_FORMAT = re.compile(r"response.?format|json.?(?:schema|object|mode)|schema|grammar", re.I)
_ABOUT_TOOLS = re.compile(r"tool|function.call", re.IGNORECASE)


class JsonMode(IntEnum):
    """Ways to ask for JSON, strictest first."""

    SCHEMA = 0
    OBJECT_WITH_SCHEMA = 1  # llama-cpp-python enforces a schema only in this form.
    OBJECT = 2
    PROMPT_ONLY = 3


@dataclass(frozen=True, slots=True)
class Dialect:
    json_mode: JsonMode = JsonMode.SCHEMA
    token_field: str = "max_tokens"
    temperature: bool = True
    stream_usage: bool = True
    tools: bool = True

    def body(self, prompt: Prompt, *, stream: bool) -> Json:
        body: Json = {"messages": self._messages(prompt), self.token_field: prompt.max_tokens}
        if self.temperature:
            body["temperature"] = 0
        if prompt.schema and self.json_mode < JsonMode.PROMPT_ONLY:
            body["response_format"] = self._response_format(prompt.schema)
        if prompt.tools and self.tools:
            body["tools"] = list(prompt.tools)
        if stream:
            body["stream"] = True
            if self.stream_usage:
                body["stream_options"] = {"include_usage": True}
        return body

    def after_refusal(self, sent: Json, status: int, complaint: str) -> "Dialect | None":
        """The dialect to try next, or None if the refusal is not about the request's form."""
        if status not in (400, 404, 415, 422, 500, 501):
            return None
        if "response_format" in sent and _ABOUT_FORMAT.search(complaint):
            return replace(self, json_mode=JsonMode(self.json_mode + 1))
        if self.token_field in complaint:
            other = {"max_tokens", "max_completion_tokens"} - {self.token_field}
            return replace(self, token_field=other.pop())
        if "temperature" in sent and "temperature" in complaint:
            return replace(self, temperature=False)
        if "stream_options" in sent and "stream_options" in complaint:
            return replace(self, stream_usage=False)
        if "tools" in sent and _ABOUT_TOOLS.search(complaint):
            return replace(self, tools=False)
        if "response_format" in sent and status in (400, 422):
            return replace(self, json_mode=JsonMode(self.json_mode + 1))
        return None

    def _messages(self, prompt: Prompt) -> list[Json]:
        if not prompt.schema or self.json_mode is JsonMode.SCHEMA:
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


def is_too_long(status: int, complaint: str) -> bool:
    return status == 413 or (status in (400, 422, 500) and bool(_TOO_LONG.search(complaint)))
