"""Memory for LangChain's agents, and for graphs that are built with LangGraph."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.runtime import Runtime, get_runtime

from peerage.turns import Id, MemoryOptions, TurnMemory


class PeerageMemory(AgentMiddleware[AgentState[Any], Any]):
    """`create_agent(model, middleware=[PeerageMemory("ada")])`"""

    def __init__(self, user: Id, **options: Unpack[MemoryOptions]) -> None:
        super().__init__()
        self._memory = TurnMemory("langchain", user, options)

    def briefed(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """The messages for one model call, inside a graph's node. Keep them out of its state."""
        if (at := _newest_turn(messages)) is None:
            return list(messages)
        briefing = self._memory.brief(get_runtime().context, messages[at].text)
        return [*messages[:at], *([HumanMessage(briefing)] if briefing else []), *messages[at:]]

    async def abriefed(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        return await to_thread(self.briefed, messages)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        return handler(request.override(messages=self.briefed(request.messages)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        return await handler(request.override(messages=await self.abriefed(request.messages)))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """Stores the newest turn. It also serves as the last node of a graph."""
        messages = state["messages"]
        if (at := _newest_turn(messages)) is None:
            return
        replies = [m.text for m in messages[at:] if isinstance(m, AIMessage)]
        thread = runtime.execution_info.thread_id if runtime.execution_info else None
        conversation = [message.text for message in messages[: at + 1]]
        self._memory.store(runtime.context, conversation, "".join(replies[-1:]), str(thread or ""))

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await to_thread(self.after_agent, state, runtime)


def _newest_turn(messages: Sequence[AnyMessage]) -> int | None:
    """LangChain's own summaries have the user's role too, and are marked with their source."""
    for at, message in reversed(list(enumerate(messages))):
        if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs:
            return at
    return None
