"""Memory for LangChain's agents, and for graphs that are built with LangGraph."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack
from urllib.parse import quote

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.runtime import Runtime, get_runtime

from peerage.turns import Exchange, Id, MemoryOptions, TurnMemory


class PeerageMemory(AgentMiddleware[AgentState[Any], Any]):
    """`create_agent(model, middleware=[PeerageMemory("ada")])`"""

    def __init__(self, user: Id, **options: Unpack[MemoryOptions]) -> None:
        super().__init__()
        self._memory = TurnMemory(user, options)

    def briefed(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """Stores the user's newest words, and returns the messages for one model call.

        Call it inside a graph's node, and keep the result out of the graph's state.
        """
        runtime = get_runtime()
        if (at := self._begin(messages, runtime)) is None:
            return list(messages)
        briefing = self._memory.brief(runtime.context, messages[at].text)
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
        """Stores the reply. It also serves as the last node of a graph."""
        messages = state["messages"]
        if (at := self._begin(messages, runtime)) is not None:
            self._memory.finish(messages[at].id, runtime.context, _history(messages)[-1].reply)

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await to_thread(self.after_agent, state, runtime)

    def _begin(self, messages: Sequence[AnyMessage], runtime: Runtime[Any]) -> int | None:
        """Returns the place of the user's newest message."""
        at = max((at for at, message in enumerate(messages) if _is_said(message)), default=None)
        if at is not None:
            thread = runtime.execution_info.thread_id if runtime.execution_info else None
            self._memory.begin(
                messages[at].id,
                runtime.context,
                _history(messages),
                resumed=at < len(messages) - 1,
                thread=quote(str(thread or ""), safe=""),
            )
        return at


def _history(messages: Sequence[AnyMessage]) -> list[Exchange]:
    history: list[Exchange] = []
    for message in messages:
        if _is_said(message):
            history.append(Exchange(message.text))
        elif history and isinstance(message, AIMessage):
            history[-1] = history[-1]._replace(reply=message.text)
    return history


def _is_said(message: AnyMessage) -> bool:
    """LangChain's own summaries have the user's role too, and are marked with their source."""
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs
