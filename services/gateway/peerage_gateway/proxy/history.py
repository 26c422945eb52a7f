"""Reads the turns in a request's messages, and puts the briefing among them."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from peerage.chat_input import ChatReader, shortened, text_of
from peerage.errors import InvalidArgument
from peerage.v1.conversations_pb2 import EarlierTurn, Reply
from peerage.v1.messages_pb2 import ToolActivity
from peerage_gateway.proxy import chat_uis
from peerage_models.prompts import load_prompt

Json = dict[str, Any]

# Each is within what ConversationService takes.
EARLIER_TURNS = 8
MAX_TEXT_CHARS = 490_000
MAX_CALL_CHARS = 16_000

_CLOSING_TAG = re.compile(r"<(?=\s{0,8}/?\s{0,8}memory[-_]context)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ChatHistory:
    said: str
    # The index of the user's newest message, and the messages after it.
    at: int
    since: list[Json]
    earlier: list[EarlierTurn]
    skipped: int
    shortened: bool

    @property
    def resumed(self) -> bool:
        """Whether a tool loop is under way. Assistant text alone is only a prefilled reply."""
        return any(message["role"] == "tool" for message in self.since)


def read_history(body: Json) -> ChatHistory | None:
    """None if it holds no turn of the user's. What is malformed is for the provider to refuse."""
    try:
        return _history(body["messages"])
    except (LookupError, TypeError, AttributeError):
        return None


def replies_in(messages: list[Json]) -> list[Reply]:
    """One that cannot be read, such as a `function_call`, is left out."""
    reader, replies = ChatReader("user", "assistant"), []
    for message in messages:
        try:
            read = reader.read([message])
        except InvalidArgument:
            continue
        for found in read:
            if found.HasField("tool"):
                replies.append(Reply(tool=_fitted(found.tool)))
            else:
                replies.append(Reply(text=_reply_text(found.content)))
    return replies


def with_briefing(body: Json, history: ChatHistory, briefing: str) -> bytes:
    """Appends it to the user's newest message, so that the provider's prompt cache still hits."""
    text = _CLOSING_TAG.sub("&lt;", briefing)
    block = load_prompt("peerage_gateway", "briefing").format(briefing=text)
    messages = list(body["messages"])
    content = messages[history.at]["content"]
    if isinstance(content, str):
        content = f"{content}\n\n{block}"
    else:
        content = [*content, {"type": "text", "text": block}]
    messages[history.at] = messages[history.at] | {"content": content}
    return json.dumps(body | {"messages": messages}, ensure_ascii=False).encode()


def _history(messages: list[Json]) -> ChatHistory | None:
    starts = [
        at
        for at, message in enumerate(messages)
        if message["role"] == "user" and not chat_uis.is_tool_output(_text(message))
    ]
    instructions = "\n".join(_text(m) for m in messages if m["role"] in ("system", "developer"))
    said = _said(messages[starts[-1]])
    if not said or chat_uis.is_aside(instructions, said):
        return None
    recent = starts[-EARLIER_TURNS - 1 :]
    return ChatHistory(
        said,
        at=starts[-1],
        since=[m for m in messages[starts[-1] + 1 :] if m["role"] in ("assistant", "tool")],
        earlier=[_earlier(messages[start:end]) for start, end in pairwise(recent)],
        skipped=len(starts) - len(recent),
        shortened=chat_uis.has_summary(instructions),
    )


def _earlier(turn: list[Json]) -> EarlierTurn:
    replies = [message for message in turn if message["role"] == "assistant"]
    return EarlierTurn(
        text=_said(turn[0]), reply=_reply_text(_text(replies[-1])) if replies else ""
    )


def _said(message: Json) -> str:
    return shortened(chat_uis.typed_words(_text(message)), MAX_TEXT_CHARS)


def _reply_text(text: str) -> str:
    return shortened(chat_uis.without_thinking(text), MAX_TEXT_CHARS)


def _text(message: Json) -> str:
    return text_of(message.get("content"))


def _fitted(tool: ToolActivity) -> ToolActivity:
    """A call that writes a whole file must not keep the rest of its turn from being stored."""
    if tool.calls:
        share = MAX_CALL_CHARS // (len(tool.calls) + 1)
        tool.text = shortened(chat_uis.without_thinking(tool.text), share)
        for call in tool.calls:
            call.arguments = shortened(call.arguments, share)
    return tool
