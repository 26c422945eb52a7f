"""Turns stored messages into the messages of OpenAI's and Anthropic's chat APIs."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from peerage.v1.messages_pb2 import Message, ToolActivity

_FIRST_TURN = "(The conversation so far follows.)"
_NOT_IN_ANTHROPIC_ID = re.compile(r"[^a-zA-Z0-9_-]")


@dataclass(slots=True)
class ChatTurn:
    """Both APIs refuse a call without its result, and a result without its call."""

    role: str
    text: str
    answered: list[tuple[ToolActivity.Call, ToolActivity.Result]] = field(default_factory=list)


def speakers(messages: list[Message]) -> set[str]:
    return {message.peer_id for message in messages if not message.tool.HasField("result")}


def chat_turns(messages: list[Message], assistant: str, *, named: bool) -> list[ChatTurn]:
    """Of another peer's tool activity only its words are kept: a user turn cannot hold the rest."""
    turns = []
    # Read backwards, so that each call takes the first result after it. Some models reuse ids.
    results: dict[str, ToolActivity.Result] = {}
    for message in reversed(messages):
        tool = message.tool
        if tool.HasField("result"):
            results[tool.result.call_id] = tool.result
            continue
        answered = [(call, results.pop(call.id)) for call in tool.calls if call.id in results]
        text = tool.text if tool.calls else message.content
        if message.peer_id == assistant:
            if text or answered or not tool.calls:
                turns.append(ChatTurn("assistant", text, answered))
        elif text or not tool.calls:
            turns.append(ChatTurn("user", f"{message.peer_id}: {text}" if named else text))
    return turns[::-1]


def for_openai(turns: list[ChatTurn]) -> list[Any]:
    messages: list[Any] = []
    for turn in turns:
        messages.append({"role": turn.role, "content": turn.text})
        if turn.answered:
            calls = [_openai_call(call) for call, _ in turn.answered]
            messages[-1] |= {"content": turn.text or None, "tool_calls": calls}
        for call, result in turn.answered:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result.output})
    return messages


def for_anthropic(turns: list[ChatTurn]) -> list[Any]:
    """The Messages API takes no blank text, and starts with the user."""
    messages: list[Any] = []
    ids: set[str] = set()
    for turn in turns:
        if turn.answered:
            messages += _anthropic_exchange(turn, ids)
        elif turn.text.strip():
            messages.append({"role": turn.role, "content": turn.text})
    if messages and messages[0]["role"] != "user":
        messages.insert(0, {"role": "user", "content": _FIRST_TURN})
    return messages


def _openai_call(call: ToolActivity.Call) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.arguments or "{}"}
    return {"id": call.id, "type": "function", "function": function}


def _anthropic_exchange(turn: ChatTurn, ids: set[str]) -> list[Any]:
    asked: list[Any] = [{"type": "text", "text": turn.text}] if turn.text.strip() else []
    answers: list[Any] = []
    for call, result in turn.answered:
        call_id = _anthropic_id(call.id, ids)
        asked.append({"type": "tool_use", "id": call_id, "name": call.name, "input": _input(call)})
        answers.append({"type": "tool_result", "tool_use_id": call_id, "content": result.output})
        if result.is_error:  # An error may not be empty.
            answers[-1] |= {"is_error": True, "content": result.output or "Error"}
    return [{"role": "assistant", "content": asked}, {"role": "user", "content": answers}]


def _anthropic_id(given: str, used: set[str]) -> str:
    """An id there is unique in the request, and made of letters, digits, "_" and "-"."""
    call_id = _NOT_IN_ANTHROPIC_ID.sub("_", given)
    while call_id in used:
        call_id += f"_{len(used)}"
    used.add(call_id)
    return call_id


def _input(call: ToolActivity.Call) -> dict[str, Any]:
    """It must be an object, whatever the model wrote."""
    try:
        parsed = json.loads(call.arguments or "{}")
        json.dumps(parsed, allow_nan=False)
    except (ValueError, RecursionError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {"arguments": call.arguments}
