"""What was said in a session, and what was made of each message."""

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
from peerage_gateway.console.visit import PAGE_SIZE, Visit

MESSAGES_BEFORE_SOURCE = 10
MOST_MEMBERS = 1000


async def session(visit: Visit) -> Response:
    session_id = visit.text("session")
    found = await visit.api.sessions.GetSession(
        GetSessionRequest(workspace_id=visit.workspace, session_id=session_id)
    )
    messages = await _shown(visit)
    members = await members_of(visit, session_id)
    return await visit.show(
        "session",
        session=found.session,
        messages=messages,
        earlier=await _count(visit, lt=messages[0].position) if messages else 0,
        total=await _count(visit, gte=1),
        outcomes=await _outcomes(visit, messages),
        members=members,
        people=[member.peer.id for member in members if member.peer.role == PEER_ROLE_PERSON],
        summaries=await _summaries(visit),
        marked=(visit.number("start", 0), visit.number("end", 0)),
    )


async def members_of(visit: Visit, session_id: str) -> list[Member]:
    """With those who have left. The visit learns their names."""
    request = ListMembersRequest(
        workspace_id=visit.workspace,
        session_id=session_id,
        include_past=True,
        page=PageRequest(size=MOST_MEMBERS),
    )
    members = (await visit.api.sessions.ListMembers(request)).members
    visit.names.update(names_of(member.peer for member in members))
    return sorted(members, key=lambda member: member.HasField("left_at"))


async def message_in(visit: Visit, field: str) -> Message:
    request = GetMessageRequest(
        workspace_id=visit.workspace, session_id=visit.text("session"), message_id=visit.text(field)
    )
    found: Message = (await visit.api.messages.GetMessage(request)).message
    return found


async def _shown(visit: Visit) -> list[Message]:
    """Pages are named by position, so new and forgotten messages do not shift them."""
    first, before = visit.number("first", 0), visit.number("before", 0)
    if visit.text("message"):
        first = max(1, (await message_in(visit, "message")).position - MESSAGES_BEFORE_SOURCE)
    if first or before:
        bound = {"gte": first} if first else {"lt": before}
        if shown := await _page(visit, bound, backwards=not first):
            return shown
    return await _page(visit, {"gte": 1}, backwards=True)


async def _page(visit: Visit, positions: dict[str, int], *, backwards: bool) -> list[Message]:
    listed = await _listed(visit, positions, PageRequest(size=PAGE_SIZE, reverse=backwards))
    return sorted(listed.messages, key=lambda message: message.position)


async def _count(visit: Visit, **positions: int) -> int:
    return (await _listed(visit, positions, PageRequest(size=1, count_total=True))).page.total


async def _listed(
    visit: Visit, positions: dict[str, int], page: PageRequest
) -> ListMessagesResponse:
    request = ListMessagesRequest(
        workspace_id=visit.workspace,
        session_id=visit.text("session"),
        filter_json=json.dumps({"position": positions}),
        page=page,
    )
    listed: ListMessagesResponse = await visit.api.messages.ListMessages(request)
    return listed


async def _outcomes(visit: Visit, messages: list[Message]) -> dict[str, MessageOutcome]:
    if not visit.reaches_workspace:
        return {}
    request = ExplainMessagesRequest(
        workspace_id=visit.workspace,
        session_id=visit.text("session"),
        message_ids=[message.id for message in messages],
    )
    outcomes = (await visit.api.conclusions.ExplainMessages(request)).outcomes
    return {outcome.message_id: outcome for outcome in outcomes}


async def _summaries(visit: Visit) -> list[Summary]:
    """The one that reaches furthest comes first, since the long one is written less often."""
    reply = await visit.api.summaries.GetSummaries(
        GetSummariesRequest(workspace_id=visit.workspace, session_id=visit.text("session"))
    )
    written = [s for s in (reply.long_summary, reply.short_summary) if s.content]
    return sorted(written, key=lambda summary: -summary.last_position)
