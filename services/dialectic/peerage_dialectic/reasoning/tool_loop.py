"""Lets the model look for more evidence before it answers."""

import json
import re
from dataclasses import replace
from typing import Any

from peerage_dialectic.evidence.tools import Toolbox, tool_definitions
from peerage_dialectic.reasoning.model_calls import Consultation
from peerage_dialectic.reasoning.prompt import Step
from peerage_models.chat.json_repairs import loads_leniently
from peerage_models.chat.model import Json, Prompt, PromptTooLong, Reply
from peerage_models.tokens import count_tokens

MAX_CALLS_A_ROUND = 4
# A model that cannot call tools may write a call out as its text.
_WRITTEN_CALL = re.compile(r'<tool_call>|<function|\[TOOL_CALLS\]|"(?:arguments|parameters)" ?:')


async def investigate(consultation: Consultation, toolbox: Toolbox) -> str:
    """The model's answer, or nothing if it has yet to give one. What it found is kept anyway."""

    async def begin(plain: Prompt) -> tuple[Prompt, Reply]:
        prompt = replace(plain, tools=tool_definitions())
        return prompt, await consultation.complete(prompt)

    try:
        prompt, reply = await consultation.fitted(Step("investigate"), begin)
        rounds_left = consultation.question.level.tool_rounds
        while calls := _calls_in(reply):
            earlier = list(toolbox.calls)
            results = await _run(calls, consultation, toolbox)
            prompt = replace(prompt, messages=[*prompt.messages, reply.turn, *results])
            rounds_left -= 1
            latest = toolbox.calls[len(earlier) :]
            repeating = latest and all(call in earlier for call in latest)
            if repeating or not rounds_left or not _can_go_on(consultation, prompt):
                return ""
            reply = await consultation.complete(prompt)
    except PromptTooLong:
        return ""
    return "" if _WRITTEN_CALL.search(reply.text) else reply.text


def _can_go_on(consultation: Consultation, prompt: Prompt) -> bool:
    """Another round must leave time for the answer."""
    tokens = count_tokens(json.dumps(list(prompt.messages), ensure_ascii=False))
    return tokens <= consultation.prompt_limit and consultation.has_time_for(2)


def _calls_in(reply: Reply) -> list[Json]:
    calls = reply.turn.get("tool_calls")
    return [
        call
        for call in (calls if isinstance(calls, list) else ())
        if isinstance(call, dict) and isinstance(call.get("function"), dict)
    ]


async def _run(calls: list[Json], consultation: Consultation, toolbox: Toolbox) -> list[Json]:
    """One after another, so that the evidence is numbered the same way every time."""
    results = []
    for at, call in enumerate(calls):
        said = f"Error: make at most {MAX_CALLS_A_ROUND} calls at a time."
        if at < MAX_CALLS_A_ROUND:
            function = call["function"]
            name, arguments = str(function.get("name")), _arguments(function.get("arguments"))
            said, found = await toolbox.run(name, arguments)
            consultation.show(found)
        results.append({"role": "tool", "tool_call_id": call.get("id", ""), "content": said})
    return results


def _arguments(given: Any) -> Json:
    try:
        value = loads_leniently(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
