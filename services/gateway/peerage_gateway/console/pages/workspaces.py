"""The home page, a workspace's overview, and the lists of its peers and sessions."""

import json

from starlette.responses import Response

from peerage.v1.conclusions_pb2 import Conclusion, ListConclusionsRequest
from peerage.v1.paging_pb2 import PageRequest
from peerage.v1.peers_pb2 import ListPeersRequest
from peerage.v1.queue_pb2 import GetQueueStatusRequest
from peerage.v1.sessions_pb2 import ListSessionsRequest
from peerage.v1.usage_pb2 import GetUsageRequest
from peerage.v1.workspaces_pb2 import ListWorkspacesRequest
from peerage_gateway.console.page_context import PageContext

FEW = PageRequest(size=6, count_total=True)


async def home(ctx: PageContext) -> Response:
    """Lists the workspaces for an admin key. Any other key is sent to its own page."""
    key = ctx.caller.key
    if key.session_id:
        return ctx.redirect("session", session=key.session_id)
    if key.peer_id:
        return ctx.redirect("peer", peer=key.peer_id)
    if not key.admin:
        return ctx.redirect("workspace")
    listed = await ctx.api.workspaces.ListWorkspaces(
        ListWorkspacesRequest(filter_json=_by_name(ctx), page=_newest_first(ctx))
    )
    return await ctx.render("list", noun="workspace", items=listed.workspaces, page=listed.page)


async def workspace(ctx: PageContext) -> Response:
    api, name = ctx.api, ctx.workspace
    peers = await api.peers.ListPeers(
        ListPeersRequest(workspace_id=name, by_activity=True, page=FEW)
    )
    sessions = await api.sessions.ListSessions(
        ListSessionsRequest(workspace_id=name, by_activity=True, page=FEW)
    )
    learned = await api.conclusions.ListConclusions(
        ListConclusionsRequest(workspace_id=name, group_observers=True, page=FEW)
    )
    await ctx.look_up_names(sessions=sessions.sessions, conclusions=learned.conclusions)
    return await ctx.render(
        "workspace",
        peers=peers,
        sessions=sessions,
        learned=learned,
        queue=await api.queue.GetQueueStatus(GetQueueStatusRequest(workspace_id=name)),
        usage=await api.usage.GetUsage(GetUsageRequest(workspace_id=name, group_by=["day"])),
    )


async def peers(ctx: PageContext) -> Response:
    part = ctx.param("q").strip()
    listed = await ctx.api.peers.ListPeers(
        ListPeersRequest(
            workspace_id=ctx.workspace, name_contains=part, by_activity=True, page=ctx.paging
        )
    )
    return await ctx.render(
        "list",
        noun="peer",
        items=listed.peers,
        page=listed.page,
        introduced=await _introduced_as(ctx, part) if part else [],
    )


async def sessions(ctx: PageContext) -> Response:
    peer = ctx.param("peer") or ctx.caller.key.peer_id
    listed = await ctx.api.sessions.ListSessions(
        ListSessionsRequest(
            workspace_id=ctx.workspace,
            peer_id=peer,
            name_contains=ctx.param("q"),
            by_activity=True,
            page=ctx.paging,
        )
    )
    await ctx.look_up_names(peer, sessions=listed.sessions)
    return await ctx.render("list", noun="session", items=listed.sessions, page=listed.page)


async def _introduced_as(ctx: PageContext, part: str) -> list[Conclusion]:
    """Finds peers who gave this name in a conversation, as they may have no display name."""
    said = {"OR": [{"attribute": "name"}, {"content": {"icontains": "name is"}}]}
    request = ListConclusionsRequest(
        workspace_id=ctx.workspace,
        filter_json=json.dumps({"content": {"icontains": part}, **said}),
        group_observers=True,
        page=PageRequest(size=FEW.size),
    )
    found = list((await ctx.api.conclusions.ListConclusions(request)).conclusions)
    await ctx.look_up_names(conclusions=found)
    return found


def _by_name(ctx: PageContext) -> str:
    part = ctx.param("q").strip()
    return json.dumps({"id": {"icontains": part}}) if part else ""


def _newest_first(ctx: PageContext) -> PageRequest:
    page = ctx.paging
    page.reverse = True
    return page
