"""Workspaces, their peers and sessions, and search."""

import json

from starlette.responses import Response

from peerage.v1.conclusions_pb2 import ListConclusionsRequest
from peerage.v1.context_pb2 import SearchConclusionsRequest, SearchMessagesRequest
from peerage.v1.messages_pb2 import GetMessageRequest, ListMessagesRequest, Message
from peerage.v1.paging_pb2 import PageRequest
from peerage.v1.peers_pb2 import ListPeersRequest
from peerage.v1.queue_pb2 import GetQueueStatusRequest
from peerage.v1.sessions_pb2 import ListMembersRequest, ListSessionsRequest
from peerage.v1.summaries_pb2 import GetSummariesRequest
from peerage.v1.usage_pb2 import GetUsageRequest
from peerage.v1.workspaces_pb2 import ListWorkspacesRequest
from peerage_gateway.console.visit import Visit

NEWEST = PageRequest(size=8, reverse=True, count_total=True)
HITS = 20
MESSAGES_BEFORE_SOURCE = 10


async def home(visit: Visit) -> Response:
    """The widest page that the key reaches."""
    key = visit.caller.key
    if key.session_id:
        return visit.go("session", session=key.session_id)
    if key.peer_id:
        return visit.go("peer", peer=key.peer_id)
    if not key.admin:
        return visit.go("workspace")
    listed = await visit.api.workspaces.ListWorkspaces(
        ListWorkspacesRequest(filter_json=_by_name(visit), page=_newest_first(visit))
    )
    return await visit.show("list", noun="workspace", items=listed.workspaces, page=listed.page)


async def workspace(visit: Visit) -> Response:
    api, name = visit.api, visit.workspace
    return await visit.show(
        "workspace",
        peers=await api.peers.ListPeers(ListPeersRequest(workspace_id=name, page=NEWEST)),
        sessions=await api.sessions.ListSessions(
            ListSessionsRequest(workspace_id=name, page=NEWEST)
        ),
        learned=await api.conclusions.ListConclusions(
            ListConclusionsRequest(workspace_id=name, page=PageRequest(size=8, count_total=True))
        ),
        queue=await api.queue.GetQueueStatus(GetQueueStatusRequest(workspace_id=name)),
        usage=await api.usage.GetUsage(GetUsageRequest(workspace_id=name, group_by=["day"])),
    )


async def peers(visit: Visit) -> Response:
    listed = await visit.api.peers.ListPeers(
        ListPeersRequest(
            workspace_id=visit.workspace, filter_json=_by_name(visit), page=_newest_first(visit)
        )
    )
    return await visit.show("list", noun="peer", items=listed.peers, page=listed.page)


async def sessions(visit: Visit) -> Response:
    listed = await visit.api.sessions.ListSessions(
        ListSessionsRequest(
            workspace_id=visit.workspace,
            peer_id=visit.text("peer") or visit.caller.key.peer_id,
            filter_json=_by_name(visit),
            page=_newest_first(visit),
        )
    )
    return await visit.show("list", noun="session", items=listed.sessions, page=listed.page)


async def session(visit: Visit) -> Response:
    api, name, session_id = visit.api, visit.workspace, visit.text("session")
    page, sought = visit.paging, await _sought_message(visit)
    if sought:
        page.skip = max(0, sought.position - 1 - MESSAGES_BEFORE_SOURCE)
        visit.fields["skip"] = str(page.skip)
    listed = await api.messages.ListMessages(
        ListMessagesRequest(workspace_id=name, session_id=session_id, page=page)
    )
    members = await api.sessions.ListMembers(
        ListMembersRequest(workspace_id=name, session_id=session_id)
    )
    summaries = await api.summaries.GetSummaries(
        GetSummariesRequest(workspace_id=name, session_id=session_id)
    )
    return await visit.show(
        "session",
        listed=listed,
        members=members.members,
        summary=summaries.long_summary.content or summaries.short_summary.content,
        # Positions keep the gaps that erasure leaves, so the page may have missed it.
        apart=sought if sought and all(m.id != sought.id for m in listed.messages) else None,
    )


async def search(visit: Visit) -> Response:
    name, query = visit.workspace, visit.text("q").strip()
    if not query:
        return await visit.show("search", conclusions=[], messages=[])
    conclusions = await visit.api.context.SearchConclusions(
        SearchConclusionsRequest(workspace_id=name, query=query, limit=HITS)
    )
    messages = await visit.api.context.SearchMessages(
        SearchMessagesRequest(workspace_id=name, query=query, limit=HITS)
    )
    return await visit.show("search", conclusions=conclusions.hits, messages=messages.hits)


async def _sought_message(visit: Visit) -> Message | None:
    if not visit.text("message"):
        return None
    found = await visit.api.messages.GetMessage(
        GetMessageRequest(
            workspace_id=visit.workspace,
            session_id=visit.text("session"),
            message_id=visit.text("message"),
        )
    )
    return found.message


def _by_name(visit: Visit) -> str:
    part = visit.text("q").strip()
    return json.dumps({"id": {"icontains": part}}) if part else ""


def _newest_first(visit: Visit) -> PageRequest:
    page = visit.paging
    page.reverse = True
    return page
