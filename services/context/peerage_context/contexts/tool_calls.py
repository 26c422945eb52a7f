"""Keeps a tool result with its call in a context."""

from peerage.v1.context_pb2 import GetContextResponse
from peerage_context.budget import message_overhead
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.statements import Executor

# One turn's results, and the turn itself.
MOST_EARLIER = 101


async def include_tool_call(
    db: Executor, response: GetContextResponse, view: MessageView, total: int
) -> None:
    """Adds earlier messages if the first is a tool result, which chat APIs refuse on its own."""
    if not (response.messages and response.messages[0].tool.HasField("result")):
        return
    used, messages = response.token_count, list(response.messages)
    for row in await view.newest(db, MOST_EARLIER, between=(0, messages[0].position)):
        used += row["token_count"] + message_overhead(row["peer_name"])
        if used > total:
            return
        messages.insert(0, message_from(row, view.bounds.workspace.name))
        if messages[0].tool.calls:
            response.ClearField("messages")
            response.messages.extend(messages)
            response.token_count = used
            return
