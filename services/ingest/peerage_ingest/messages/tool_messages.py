"""Validates and masks tool calls and results, and renders them as text."""

import json
from typing import Any

from peerage.v1.messages_pb2 import ToolActivity
from peerage_domain.errors import FailedPrecondition, InvalidArgument, LimitExceeded
from peerage_domain.text.markers import TOOL_CALL, TOOL_ERROR, TOOL_RESULT
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.text.words import one_line
from peerage_domain.validation import MAX_MESSAGE_CHARS, check_size, clean_text, json_object
from peerage_ingest.messages.metadata_secrets import mask_metadata
from peerage_models.tokens import count_tokens
from peerage_store import upgrade
from peerage_store.statements import Executor

MAX_CALLS = 100
MAX_LABEL_CHARS = 256
# What a chat format spends around one call or result.
FRAMING_TOKENS = 8


async def require_finished_upgrade(db: Executor) -> None:
    """Version 0.1.0 would learn a tool's output as its author's words."""
    if not await upgrade.is_finished(db):
        raise FailedPrecondition(
            "Tool calls and results cannot be stored until the upgrade from 0.1.0 is finished. "
            "`peerage doctor` says what it is waiting for."
        )


def checked(field: str, given: ToolActivity, most: int = MAX_MESSAGE_CHARS) -> ToolActivity:
    """Returns a validated copy."""
    if bool(given.calls) == given.HasField("result"):
        raise InvalidArgument(f"{field} must have either calls or a result.")
    if given.text and not given.calls:
        raise InvalidArgument(f"{field}.text goes with calls; put a result's text in its output.")
    check_size(f"{field}.calls", given.calls, MAX_CALLS)
    if (size := sum(map(len, _parts(given)))) > most:
        raise LimitExceeded(f"{field} has {size:,} characters; send at most {most:,}.")
    if not given.calls:
        return ToolActivity(result=_checked_result(f"{field}.result", given.result))
    calls = [_checked_call(f"{field}.calls[{at}]", call) for at, call in enumerate(given.calls)]
    if len({call.id for call in calls}) < len(calls):
        raise InvalidArgument(f"Two of {field}.calls have the same id; give each its own.")
    return ToolActivity(text=clean_text(given.text), calls=calls)


def masked(tool: ToolActivity) -> ToolActivity:
    copy = ToolActivity()
    copy.CopyFrom(tool)
    copy.text = mask_secrets(tool.text)
    for call in copy.calls:
        call.arguments = _masked_json(call.arguments)
    if tool.HasField("result"):
        copy.result.output = _masked_json(tool.result.output)
    return copy


def readable(tool: ToolActivity) -> str:
    """The text for search, for summaries and for clients that read only `content`."""
    if tool.calls:
        lines = [
            tool.text,
            *(f"{TOOL_CALL} {c.name}({_plain_arguments(c.arguments)})" for c in tool.calls),
        ]
    else:
        marker = TOOL_ERROR if tool.result.is_error else TOOL_RESULT
        lines = [f"{marker} {tool.result.name}".rstrip(), tool.result.output]
    return "\n".join(filter(None, lines))[: 2 * MAX_MESSAGE_CHARS]


def token_count(content: str, tool: ToolActivity | None) -> int:
    """The larger of the text's and the calls' counts, as a client may put either in its prompt."""
    if tool is None:
        return count_tokens(content)
    framing = FRAMING_TOKENS * max(len(tool.calls), 1)
    return max(count_tokens(content), framing + sum(map(count_tokens, _parts(tool))))


def _parts(tool: ToolActivity) -> list[str]:
    calls = [part for call in tool.calls for part in (call.id, call.name, call.arguments)]
    return [tool.text, *calls, tool.result.call_id, tool.result.name, tool.result.output]


def _checked_call(field: str, call: ToolActivity.Call) -> ToolActivity.Call:
    return ToolActivity.Call(
        id=_label(f"{field}.id", call.id),
        name=_label(f"{field}.name", call.name),
        arguments=clean_text(call.arguments),
    )


def _checked_result(field: str, result: ToolActivity.Result) -> ToolActivity.Result:
    return ToolActivity.Result(
        call_id=_label(f"{field}.call_id", result.call_id),
        name=result.name and _label(f"{field}.name", result.name),
        output=clean_text(result.output),
        is_error=result.is_error,
    )


def _label(field: str, text: str) -> str:
    check_size(field, text, MAX_LABEL_CHARS, least=1)
    if not text.isprintable():
        raise InvalidArgument(f"{field} must be one line, with no control character.")
    return text


def _masked_json(text: str) -> str:
    """A JSON object stays valid, and keeps its exact spelling unless it holds a secret."""
    try:
        plain = json.dumps(json_object("arguments", text), ensure_ascii=False)
        hidden = mask_metadata(plain)
    except (InvalidArgument, RecursionError):
        return mask_secrets(text)
    return text if hidden == plain else clean_text(hidden)


def _plain_arguments(arguments: str) -> str:
    """Without JSON's escapes, which would hide words from search."""
    try:
        named = json_object("arguments", arguments)
        text = ", ".join(f"{name}={_plain_value(value)}" for name, value in named.items())
    except (InvalidArgument, RecursionError):
        text = arguments
    return one_line(clean_text(text))


def _plain_value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
