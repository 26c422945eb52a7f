"""Memory for the OpenAI Agents SDK."""

from asyncio import to_thread
from collections.abc import Sequence
from typing import Any, Unpack

from agents import Agent, AgentHookContext, RunHooks
from agents.run import CallModelData, ModelInputData
from pydantic_core import to_json

from peerage.turns import Exchange, Id, MemoryOptions, TurnMemory


class PeerageMemory(RunHooks[Any]):
    """Give it to a run as its `hooks`, and its `brief` as the `call_model_input_filter`."""

    def __init__(self, user: Id, **options: Unpack[MemoryOptions]) -> None:
        self._memory = TurnMemory(user, options)

    async def on_agent_start(self, context: AgentHookContext[Any], agent: Agent[Any]) -> None:
        await self._begin(context, resumed=context.usage.requests > 0)

    async def brief(self, call: CallModelData[Any]) -> ModelInputData:
        """It stores nothing: an agent used as a tool inherits it, and a model writes its input."""
        items: list[Any] = list(call.model_data.input)
        at = max((at for at, item in enumerate(items) if item.get("role") == "user"), default=None)
        if at is not None and (
            briefing := await to_thread(self._memory.brief, call.context, _text(items[at]))
        ):
            items.insert(at, {"role": "user", "content": briefing})
        return ModelInputData(items, call.model_data.instructions)

    async def on_agent_end(
        self, context: AgentHookContext[Any], agent: Agent[Any], output: Any
    ) -> None:
        await self._begin(context, resumed=True)
        reply = output if isinstance(output, str) else to_json(output, fallback=str).decode()
        await to_thread(self._memory.finish, _run_of(context), context.context, reply)

    async def _begin(self, context: AgentHookContext[Any], *, resumed: bool) -> None:
        if history := _history(context.turn_input):
            run = _run_of(context)
            await to_thread(self._memory.begin, run, context.context, history, resumed=resumed)


def _run_of(context: AgentHookContext[Any]) -> int:
    """Each hook gets a new context, but those of one run share its count of usage."""
    return id(context.usage)


def _history(items: Sequence[Any]) -> list[Exchange]:
    history: list[Exchange] = []
    for item in items:
        if item.get("role") == "user":
            history.append(Exchange(_text(item)))
        elif history and item.get("role") == "assistant":
            history[-1] = history[-1]._replace(reply=_text(item))
    return history


def _text(item: Any) -> str:
    if isinstance(content := item.get("content") or "", str):
        return content
    return "\n\n".join(part["text"] for part in content if "text" in part)
