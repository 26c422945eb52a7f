"""The page that shows a session's messages, and what was learned from each."""

import json

from starlette.responses import Response

from peerage.v1.conclusions_pb2 import ExplainMessagesRequest, MessageOutcome
from peerage.v1.messages_pb2 import (
    GetMessageRequest,
    ListMessagesRequest,
    ListMessagesResponse,
    Message,
)
from peerage.v1.paging_pb2 import PageRequest
from peerage.v1.peers_pb2 import PEER_ROLE_PERSON
from peerage.v1.sessions_pb2 import GetSessionRequest, ListMembersRequest, Member
from peerage.v1.summaries_pb2 import GetSummariesRequest, Summary
from peerage_gateway.console.names import names_of
from peerage_gateway.console.page_context import PAGE_SIZE, PageContext

MESSAGES_BEFORE_SOURCE = 10
MOST_MEMBERS = 1000


async def session(ctx: PageContext) -> Response:
    session_id = ctx.param("session")
    found = await ctx.api.sessions.GetSession(
        GetSessionRequest(workspace_id=ctx.workspace, session_id=session_id)
    )
    messages = await _shown(ctx)
    members = await members_of(ctx, session_id)
    return await ctx.render(
        "session",
        session=found.session,
        messages=messages,
        earlier=await _count(ctx, lt=messages[0].position) if messages else 0,
        total=await _count(ctx, gte=1),
        outcomes=await _outcomes(ctx, messages),
        members=members,
        people=[member.peer.id for member in members if member.peer.role == PEER_ROLE_PERSON],
        summaries=await _summaries(ctx),
        marked=(ctx.int_param("start", 0), ctx.int_param("end", 0)),
    )


async def members_of(ctx: PageContext, session_id: str) -> list[Member]:
    """Includes past members, and records their display names in `ctx`."""
    request = ListMembersRequest(
        workspace_id=ctx.workspace,
        session_id=session_id,
        include_past=True,
        page=PageRequest(size=MOST_MEMBERS),
    )
    members = (await ctx.api.sessions.ListMembers(request)).members
    ctx.names.update(names_of(member.peer for member in members))
    return sorted(members, key=lambda member: member.HasField("left_at"))


async def message_in(ctx: PageContext, field: str) -> Message:
    request = GetMessageRequest(
        workspace_id=ctx.workspace, session_id=ctx.param("session"), message_id=ctx.param(field)
    )
    found: Message = (await ctx.api.messages.GetMessage(request)).message
    return found


async def _shown(ctx: PageContext) -> list[Message]:
    """Pages are named by position, so new and forgotten messages do not shift them."""
    first, before = ctx.int_param("first", 0), ctx.int_param("before", 0)
    if ctx.param("message"):
        first = max(1, (await message_in(ctx, "message")).position - MESSAGES_BEFORE_SOURCE)
    if first or before:
        bound = {"gte": first} if first else {"lt": before}
        if shown := await _page(ctx, bound, backwards=not first):
            return shown
    return await _page(ctx, {"gte": 1}, backwards=True)


async def _page(ctx: PageContext, positions: dict[str, int], *, backwards: bool) -> list[Message]:
    listed = await _listed(ctx, positions, PageRequest(size=PAGE_SIZE, reverse=backwards))
    return sorted(listed.messages, key=lambda message: message.position)


async def _count(ctx: PageContext, **positions: int) -> int:
    return (await _listed(ctx, positions, PageRequest(size=1, count_total=True))).page.total


async def _listed(
    ctx: PageContext, positions: dict[str, int], page: PageRequest
) -> ListMessagesResponse:
    request = ListMessagesRequest(
        workspace_id=ctx.workspace,
        session_id=ctx.param("session"),
        filter_json=json.dumps({"position": positions}),
        page=page,
    )
    listed: ListMessagesResponse = await ctx.api.messages.ListMessages(request)
    return listed


async def _outcomes(ctx: PageContext, messages: list[Message]) -> dict[str, MessageOutcome]:
    if not ctx.has_workspace_access:
        return {}
    request = ExplainMessagesRequest(
        workspace_id=ctx.workspace,
        session_id=ctx.param("session"),
        message_ids=[message.id for message in messages],
    )
    outcomes = (await ctx.api.conclusions.ExplainMessages(request)).outcomes
    return {outcome.message_id: outcome for outcome in outcomes}


async def _summaries(ctx: PageContext) -> list[Summary]:
    """The one that reaches furthest comes first, since the long one is written less often."""
    reply = await ctx.api.summaries.GetSummaries(
        GetSummariesRequest(workspace_id=ctx.workspace, session_id=ctx.param("session"))
    )
    written = [s for s in (reply.long_summary, reply.short_summary) if s.content]
    return sorted(written, key=lambda summary: -summary.last_position)
