"""Memory for the OpenAI Agents SDK."""

from asyncio import to_thread
from collections.abc import Sequence
from typing import Any, Unpack

from agents import Agent, AgentHookContext, RunHooks
from agents.run import CallModelData, ModelInputData
from pydantic_core import to_json

from peerage.turns import Id, MemoryOptions, TurnMemory


class PeerageMemory(RunHooks[Any]):
    """Give it to a run as its `hooks`, and its `brief` as the `call_model_input_filter`."""

    def __init__(self, user: Id, **options: Unpack[MemoryOptions]) -> None:
        self._memory = TurnMemory("openai-agents", user, options)

    async def brief(self, call: CallModelData[Any]) -> ModelInputData:
        items = list(call.model_data.input)
        said = _up_to_newest_turn(items)
        if said and (briefing := await to_thread(self._memory.brief, call.context, said[-1])):
            items.insert(len(said) - 1, {"role": "user", "content": briefing})
        return ModelInputData(items, call.model_data.instructions)

    async def on_agent_end(
        self, context: AgentHookContext[Any], agent: Agent[Any], output: Any
    ) -> None:
        if said := _up_to_newest_turn(context.turn_input):
            reply = output if isinstance(output, str) else to_json(output, fallback=str).decode()
            await to_thread(self._memory.store, context.context, said, reply)


def _up_to_newest_turn(items: Sequence[Any]) -> list[str]:
    """The text of each item, as far as the user's newest message."""
    ends = (at + 1 for at, item in enumerate(items) if item.get("role") == "user")
    return [_text(item.get("content") or "") for item in items[: max(ends, default=0)]]


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n\n".join(part["text"] for part in content if "text" in part)
