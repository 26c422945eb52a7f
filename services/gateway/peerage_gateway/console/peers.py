"""What one observer believes about a peer: now, and over time."""

import json
from datetime import UTC, datetime

from starlette.responses import Response

from peerage.v1 import conclusions_pb2 as pb
from peerage.v1.cards_pb2 import GetCardRequest
from peerage.v1.context_pb2 import BriefRequest, GetRepresentationRequest, Selection
from peerage.v1.paging_pb2 import PageInfo, PageRequest
from peerage.v1.peers_pb2 import GetPeerRequest, Peer
from peerage_gateway.console.charts import lifespans
from peerage_gateway.console.visit import Visit

KINDS = {
    "directive": "Standing instructions",
    "fact": "Facts",
    "preference": "Preferences",
    "event": "Events",
    "lesson": "Lessons",
}
OBSERVER_LOOKUPS = 8
BRIEFING_TOKENS = 1000


async def memory(visit: Visit) -> Response:
    peer, observer = await _pair(visit)
    card = await visit.api.cards.GetCard(
        GetCardRequest(workspace_id=visit.workspace, observer_id=observer, observed_id=peer.id)
    )
    if visit.reaches_workspace:
        listed = await _listed(visit, peer, observer, history=False)
    else:
        listed = await _represented(visit, peer, observer)
    return await visit.show(
        "peer",
        peer=peer,
        observer=observer,
        observers=await _observers(visit, peer, observer),
        card=card.card,
        kinds=KINDS,
        listed=listed,
    )


async def briefing(visit: Visit) -> Response:
    peer, observer = await _pair(visit)
    request = BriefRequest(
        workspace_id=visit.workspace,
        observer_id=observer,
        observed_id=peer.id,
        turn=visit.text("q"),
        project=visit.text("project"),
        max_tokens=visit.number("tokens", BRIEFING_TOKENS, most=100_000, least=1),
    )
    return await visit.show(
        "briefing",
        peer=peer,
        observer=observer,
        observers=await _observers(visit, peer, observer),
        briefing=await visit.api.context.Brief(request),
        budget=request.max_tokens,
    )


async def timeline(visit: Visit) -> Response:
    peer, observer = await _pair(visit)
    listed = await _listed(visit, peer, observer, history=True)
    return await visit.show(
        "timeline",
        peer=peer,
        observer=observer,
        observers=await _observers(visit, peer, observer),
        chart=lifespans(listed.conclusions, datetime.now(UTC)),
        page=listed.page,
    )


async def _pair(visit: Visit) -> tuple[Peer, str]:
    found = await visit.api.peers.GetPeer(
        GetPeerRequest(workspace_id=visit.workspace, peer_id=visit.text("peer"))
    )
    return found.peer, visit.text("observer") or found.peer.id


async def _listed(
    visit: Visit, peer: Peer, observer: str, *, history: bool
) -> pb.ListConclusionsResponse:
    kind = visit.text("kind")
    return await visit.api.conclusions.ListConclusions(
        pb.ListConclusionsRequest(
            workspace_id=visit.workspace,
            observer_id=observer,
            observed_id=peer.id,
            filter_json=json.dumps({"kind": kind}) if kind else "",
            page=visit.paging,
            include_history=history,
        )
    )


async def _represented(visit: Visit, peer: Peer, observer: str) -> pb.ListConclusionsResponse:
    """A peer's own key lists no conclusions, but may read its representation."""
    reply = await visit.api.context.GetRepresentation(
        GetRepresentationRequest(
            workspace_id=visit.workspace,
            observer_id=observer,
            observed_id=peer.id,
            selection=Selection(max_conclusions=100),
        )
    )
    return pb.ListConclusionsResponse(conclusions=reply.representation.conclusions, page=PageInfo())


async def _observers(visit: Visit, peer: Peer, chosen: str) -> list[str]:
    """Who holds anything about the peer. Each look-up leaves out those already found."""
    found = {peer.id, chosen}
    for _ in range(OBSERVER_LOOKUPS if visit.reaches_workspace else 0):
        listed = await visit.api.conclusions.ListConclusions(
            pb.ListConclusionsRequest(
                workspace_id=visit.workspace,
                observed_id=peer.id,
                filter_json=json.dumps({"NOT": [{"observer_id": sorted(found)}]}),
                page=PageRequest(size=20),
            )
        )
        found.update(conclusion.observer_id for conclusion in listed.conclusions)
        if not listed.page.next_token:
            break
    return [peer.id, *sorted(found - {peer.id})]
