"""Workspaces, and the lists of their peers and sessions."""

import json

from starlette.responses import Response

from peerage.v1.conclusions_pb2 import Conclusion, ListConclusionsRequest
from peerage.v1.paging_pb2 import PageRequest
from peerage.v1.peers_pb2 import ListPeersRequest
from peerage.v1.queue_pb2 import GetQueueStatusRequest
from peerage.v1.sessions_pb2 import ListSessionsRequest
from peerage.v1.usage_pb2 import GetUsageRequest
from peerage.v1.workspaces_pb2 import ListWorkspacesRequest
from peerage_gateway.console.visit import Visit

FEW = PageRequest(size=6, count_total=True)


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
    peers = await api.peers.ListPeers(
        ListPeersRequest(workspace_id=name, by_activity=True, page=FEW)
    )
    sessions = await api.sessions.ListSessions(
        ListSessionsRequest(workspace_id=name, by_activity=True, page=FEW)
    )
    learned = await api.conclusions.ListConclusions(
        ListConclusionsRequest(workspace_id=name, group_observers=True, page=FEW)
    )
    await visit.look_up_names(sessions=sessions.sessions, conclusions=learned.conclusions)
    return await visit.show(
        "workspace",
        peers=peers,
        sessions=sessions,
        learned=learned,
        queue=await api.queue.GetQueueStatus(GetQueueStatusRequest(workspace_id=name)),
        usage=await api.usage.GetUsage(GetUsageRequest(workspace_id=name, group_by=["day"])),
    )


async def peers(visit: Visit) -> Response:
    part = visit.text("q").strip()
    listed = await visit.api.peers.ListPeers(
        ListPeersRequest(
            workspace_id=visit.workspace, name_contains=part, by_activity=True, page=visit.paging
        )
    )
    return await visit.show(
        "list",
        noun="peer",
        items=listed.peers,
        page=listed.page,
        introduced=await _introduced_as(visit, part) if part else [],
    )


async def sessions(visit: Visit) -> Response:
    peer = visit.text("peer") or visit.caller.key.peer_id
    listed = await visit.api.sessions.ListSessions(
        ListSessionsRequest(
            workspace_id=visit.workspace,
            peer_id=peer,
            name_contains=visit.text("q"),
            by_activity=True,
            page=visit.paging,
        )
    )
    await visit.look_up_names(peer, sessions=listed.sessions)
    return await visit.show("list", noun="session", items=listed.sessions, page=listed.page)


async def _introduced_as(visit: Visit, part: str) -> list[Conclusion]:
    """A peer that no application has named may still have said what it is called."""
    said = {"OR": [{"attribute": "name"}, {"content": {"icontains": "name is"}}]}
    request = ListConclusionsRequest(
        workspace_id=visit.workspace,
        filter_json=json.dumps({"content": {"icontains": part}, **said}),
        group_observers=True,
        page=PageRequest(size=FEW.size),
    )
    found = list((await visit.api.conclusions.ListConclusions(request)).conclusions)
    await visit.look_up_names(conclusions=found)
    return found


def _by_name(visit: Visit) -> str:
    part = visit.text("q").strip()
    return json.dumps({"id": {"icontains": part}}) if part else ""


def _newest_first(visit: Visit) -> PageRequest:
    page = visit.paging
    page.reverse = True
    return page
