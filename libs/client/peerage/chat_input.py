"""Turns the messages of OpenAI's and Anthropic's chat APIs into messages to store."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

from peerage.errors import InvalidArgument
from peerage.v1.messages_pb2 import NewMessage
from peerage.values import Json, sendable

# The server's limit, less room for the call's id and the tool's name.
MAX_OUTPUT_CHARS = 24_000

_INSTRUCTIONS = ("system", "developer")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
# Only that there was one is stored.
_ATTACHMENTS = {
    "image": "[image]",
    "image_url": "[image]",
    "input_image": "[image]",
    "input_audio": "[audio]",
    "document": "[file]",
    "file": "[file]",
    "input_file": "[file]",
}


class Dumpable(Protocol):
    """A reply object from OpenAI's or Anthropic's SDK."""

    def model_dump(self) -> dict[str, Any]: ...


Turn = NewMessage | Json | Dumpable


def listed(turns: Turn | Iterable[Turn]) -> list[Turn]:
    if isinstance(turns, str):
        raise InvalidArgument('Give messages, such as {"role": "user", "content": "Hi"}, not text.')
    single: Any = turns
    if isinstance(turns, Mapping) or hasattr(turns, "model_dump"):
        return [single]
    return list(turns) if isinstance(turns, Iterable) else [single]


class ChatReader:
    """Reads one list. Tool calls and their results are filed under the assistant."""

    def __init__(self, user: str, assistant: str) -> None:
        if user == assistant:
            raise InvalidArgument(f"user and assistant are both {user!r}; name two peers.")
        self._peers = {"user": user, "assistant": assistant}
        self._tool_names: dict[str, str] = {}
        self.heard_assistant = False

    def read(self, turns: Iterable[Turn]) -> list[NewMessage]:
        messages = []
        for at, turn in enumerate(turns):
            if isinstance(turn, NewMessage):
                messages.append(turn)
                continue
            try:
                messages += [NewMessage(**sendable(m)) for m in self._messages(_fields(turn))]
            except KeyError as missing:
                raise InvalidArgument(f"messages[{at}] lacks the field {missing}.") from None
            except (TypeError, ValueError, RecursionError) as problem:
                raise InvalidArgument(f"messages[{at}] cannot be read: {problem}.") from None
        return messages

    def _messages(self, turn: Json) -> Iterator[Json]:
        role = turn["role"]
        if role in _INSTRUCTIONS:
            return
        if role == "tool":
            yield self._result(turn["tool_call_id"], turn)
            return
        if role not in self._peers:
            raise ValueError(f"its role is {role!r}, not user, assistant, tool or system")
        if turn.get("function_call"):
            raise ValueError("function_call is not supported; use tool_calls")
        parts = _parts(turn.get("content") or turn.get("refusal"))
        for part in parts:
            if part["type"] == "tool_result":
                yield self._result(part["tool_use_id"], part)
        text, calls = _text(parts), _calls(turn, parts)
        self._tool_names.update({call["id"]: call["name"] for call in calls})
        if calls or text.strip():
            self.heard_assistant |= role == "assistant"
            said = {"tool": {"text": text, "calls": calls}} if calls else {"content": text}
            yield {"peer_id": self._peers[role], **said}

    def _result(self, call_id: str, given: Json) -> Json:
        self.heard_assistant = True
        result = {
            "call_id": call_id,
            "name": given.get("name") or self._tool_names.get(call_id),
            "output": shortened(text_of(given.get("content")), MAX_OUTPUT_CHARS),
            "is_error": bool(given.get("is_error")) or given.get("status") == "failed",
        }
        return {"peer_id": self._peers["assistant"], "tool": {"result": result}}


def text_of(content: Any) -> str:
    """The words in a message's `content`."""
    return _text(_parts(content))


def _fields(given: Any) -> Json:
    fields = given.model_dump() if hasattr(given, "model_dump") else given
    if not isinstance(fields, Mapping):
        raise TypeError(f"a {type(given).__name__} stands where a dict belongs")
    return fields


def _parts(content: Any) -> list[Json]:
    if not isinstance(content, str | list | tuple | None):
        raise TypeError("its content must be text or a list of parts")
    parts = [content] if isinstance(content, str) else content or []
    return [{"type": "text", "text": p} if isinstance(p, str) else _fields(p) for p in parts]


def _text(parts: list[Json]) -> str:
    """Thinking, and the blocks of tools that the provider runs itself, are left out."""
    texts = (
        part.get("refusal") or part["text"]
        if part["type"] in _TEXT_PARTS
        else _ATTACHMENTS.get(part["type"])
        for part in parts
    )
    return "\n\n".join(filter(None, texts))


def _calls(turn: Json, parts: list[Json]) -> list[Json]:
    given = [(part["id"], part) for part in parts if part["type"] == "tool_use"]
    for call in map(_fields, turn.get("tool_calls") or ()):
        given.append((call["id"], _fields(call.get("custom") or call["function"])))
    return [
        {"id": call_id, "name": call["name"], "arguments": _arguments(call)}
        for call_id, call in given
    ]


def _arguments(call: Json) -> str:
    given = call.get("arguments", call.get("input"))
    return given if isinstance(given, str) else json.dumps(given or {}, ensure_ascii=False)


def shortened(output: str, most: int) -> str:
    """A caller does not choose how much a tool prints, so that must not fail the whole write."""
    if (over := len(output) - most) <= 0:
        return output
    half = most // 2
    return f"{output[:half]}\n[{over:,} characters left out]\n{output[-half:]}"
