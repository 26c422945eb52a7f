"""Lets the model look for more evidence before it answers."""

import json
import re
from dataclasses import replace
from typing import Any

from peerage_dialectic.evidence.tools import Toolbox, tool_definitions
from peerage_dialectic.reasoning.model_calls import ModelCalls
from peerage_dialectic.reasoning.prompt import ReasoningStep
from peerage_models.chat.json_repairs import loads_leniently
from peerage_models.chat.model import Json, Prompt, PromptTooLong, Reply
from peerage_models.tokens import count_tokens

MAX_CALLS_A_ROUND = 4
# A model that cannot call tools may write a call out as its text.
_WRITTEN_CALL = re.compile(r'<tool_call>|<function|\[TOOL_CALLS\]|"(?:arguments|parameters)" ?:')


async def investigate(model_calls: ModelCalls, toolbox: Toolbox) -> str:
    """Returns the model's answer, or "" if it gave none. The evidence it found is kept anyway."""

    async def begin(plain: Prompt) -> tuple[Prompt, Reply]:
        prompt = replace(plain, tools=tool_definitions())
        return prompt, await model_calls.complete(prompt)

    try:
        prompt, reply = await model_calls.send_fitted(ReasoningStep("investigate"), begin)
        rounds_left = model_calls.question.level.tool_rounds
        while calls := _calls_in(reply):
            earlier = list(toolbox.calls)
            results = await _run(calls, model_calls, toolbox)
            prompt = replace(prompt, messages=[*prompt.messages, reply.turn, *results])
            rounds_left -= 1
            latest = toolbox.calls[len(earlier) :]
            repeating = latest and all(call in earlier for call in latest)
            if repeating or not rounds_left or not _can_go_on(model_calls, prompt):
                return ""
            reply = await model_calls.complete(prompt)
    except PromptTooLong:
        return ""
    return "" if _WRITTEN_CALL.search(reply.text) else reply.text


def _can_go_on(model_calls: ModelCalls, prompt: Prompt) -> bool:
    """Another round must leave time for the answer."""
    tokens = count_tokens(json.dumps(list(prompt.messages), ensure_ascii=False))
    return tokens <= model_calls.prompt_limit and model_calls.has_time_for(2)


def _calls_in(reply: Reply) -> list[Json]:
    calls = reply.turn.get("tool_calls")
    return [
        call
        for call in (calls if isinstance(calls, list) else ())
        if isinstance(call, dict) and isinstance(call.get("function"), dict)
    ]


async def _run(calls: list[Json], model_calls: ModelCalls, toolbox: Toolbox) -> list[Json]:
    """One after another, so that the evidence is numbered the same way every time."""
    results = []
    for at, call in enumerate(calls):
        said = f"Error: make at most {MAX_CALLS_A_ROUND} calls at a time."
        if at < MAX_CALLS_A_ROUND:
            function = call["function"]
            name, arguments = str(function.get("name")), _arguments(function.get("arguments"))
            said, found = await toolbox.run(name, arguments)
            model_calls.show(found)
        results.append({"role": "tool", "tool_call_id": call.get("id", ""), "content": said})
    return results


def _arguments(given: Any) -> Json:
    try:
        value = loads_leniently(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
