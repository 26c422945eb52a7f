"""The pages about one peer: its profile, its conclusions and their timeline."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from starlette.responses import Response

from peerage.v1 import conclusions_pb2 as pb
from peerage.v1.cards_pb2 import GetCardRequest
from peerage.v1.context_pb2 import GetRepresentationRequest, Selection
from peerage.v1.entities_pb2 import GetEntityRequest, ListEntitiesRequest
from peerage.v1.paging_pb2 import PageInfo, PageRequest
from peerage.v1.peers_pb2 import GetPeerRequest, Peer
from peerage.v1.sessions_pb2 import ListSessionsRequest
from peerage_gateway.console.charts import lifespans
from peerage_gateway.console.names import names_of
from peerage_gateway.console.page_context import PageContext

KINDS = {
    "directive": "Standing instructions",
    "lesson": "Lessons",
    "fact": "Facts",
    "preference": "Preferences",
    "event": "Events",
}
# The timeline's choices, and the filter field of each.
ENDINGS = {"replaced": "is_replaced", "retracted": "is_retracted"}
FEW = PageRequest(size=6, count_total=True)
ENTITIES_SHOWN = 24
MOST_OF_ENTITY = 1000


@dataclass(frozen=True, slots=True)
class PeerPage:
    """The peer and the observer that a page is about, and the reads that such pages share."""

    ctx: PageContext
    peer: Peer
    observer: str
    counts: pb.CountConclusionsResponse

    @classmethod
    async def of(cls, ctx: PageContext) -> Self:
        request = GetPeerRequest(workspace_id=ctx.workspace, peer_id=ctx.param("peer"))
        peer = (await ctx.api.peers.GetPeer(request)).peer
        observer, counts = ctx.param("observer") or peer.id, pb.CountConclusionsResponse()
        ctx.names.update(names_of([peer]))
        if ctx.has_workspace_access:
            counts = await ctx.api.conclusions.CountConclusions(
                pb.CountConclusionsRequest(
                    workspace_id=ctx.workspace, observer_id=observer, observed_id=peer.id
                )
            )
        return cls(ctx, peer, observer, counts)

    @property
    def pair(self) -> dict[str, Any]:
        """The request fields that name the workspace, the observer and the peer."""
        return {
            "workspace_id": self.ctx.workspace,
            "observer_id": self.observer,
            "observed_id": self.peer.id,
        }

    async def listed(
        self,
        order: pb.ConclusionOrder.ValueType,
        page: PageRequest,
        *,
        history: bool = False,
        **conditions: object,
    ) -> pb.ListConclusionsResponse:
        given = json.dumps({field: value for field, value in conditions.items() if value})
        listed: pb.ListConclusionsResponse = await self.ctx.api.conclusions.ListConclusions(
            pb.ListConclusionsRequest(
                **self.pair, filter_json=given, order=order, page=page, include_history=history
            )
        )
        return listed

    async def successors(self, ended: Iterable[pb.Conclusion]) -> dict[str, pb.Conclusion]:
        if not (ids := [old.replaced_by_id for old in ended if old.replaced_by_id]):
            return {}
        page = PageRequest(size=len(ids))
        listed = await self.listed(pb.CONCLUSION_ORDER_UNSPECIFIED, page, history=True, id=ids)
        return {new.id: new for new in listed.conclusions}

    async def render(self, template: str, **values: Any) -> Response:
        held = {self.peer.id: 0, self.observer: 0}
        held.update((counted.name, counted.count) for counted in self.counts.observers)
        await self.ctx.look_up_names(*held)
        return await self.ctx.render(
            template,
            peer=self.peer,
            observer=self.observer,
            observers=held,
            counts=self.counts,
            kinds=KINDS,
            **values,
        )


async def profile(ctx: PageContext) -> Response:
    peer_page, api = await PeerPage.of(ctx), ctx.api
    card = await api.cards.GetCard(GetCardRequest(**peer_page.pair))
    sessions = await api.sessions.ListSessions(
        ListSessionsRequest(
            workspace_id=ctx.workspace,
            peer_id=peer_page.peer.id,
            by_activity=True,
            page=PageRequest(size=4, count_total=True),
        )
    )
    await ctx.look_up_names(sessions=sessions.sessions)
    memory = await (
        _highlights(peer_page) if ctx.has_workspace_access else _representation(peer_page)
    )
    return await peer_page.render("peer", card=card.card, sessions=sessions, **memory)


async def _highlights(peer_page: PeerPage) -> dict[str, Any]:
    by_change = pb.CONCLUSION_ORDER_CHANGE
    changed = await peer_page.listed(by_change, FEW, history=True, NOT=[{"is_replaced": True}])
    replaced = await peer_page.listed(by_change, FEW, history=True, is_replaced=True)
    return {
        "guidance": await peer_page.listed(
            pb.CONCLUSION_ORDER_IMPORTANCE, FEW, kind=["directive", "lesson"]
        ),
        "entities": await peer_page.ctx.api.entities.ListEntities(
            ListEntitiesRequest(**peer_page.pair, limit=ENTITIES_SHOWN)
        ),
        "changed": changed.conclusions,
        "replaced": replaced,
        "successors": await peer_page.successors(replaced.conclusions),
    }


async def _representation(peer_page: PeerPage) -> dict[str, Any]:
    """A peer's own key lists no conclusions, but may read its representation."""
    reply = await peer_page.ctx.api.context.GetRepresentation(
        GetRepresentationRequest(**peer_page.pair, selection=Selection(max_conclusions=100))
    )
    return {"represented": reply.representation.conclusions}


async def conclusions(ctx: PageContext) -> Response:
    peer_page, part = await PeerPage.of(ctx), ctx.param("q").strip()
    if ctx.param("entity"):
        listed = await _about_entity(peer_page, ctx.param("entity"))
    else:
        listed = await peer_page.listed(
            pb.CONCLUSION_ORDER_IMPORTANCE,
            ctx.paging,
            kind=ctx.param("kind"),
            attribute=ctx.param("topic"),
            content=part and {"icontains": part},
        )
    return await peer_page.render("conclusions", listed=listed)


async def _about_entity(peer_page: PeerPage, entity: str) -> pb.ListConclusionsResponse:
    """GetEntity has no pages, so one is cut from its reply."""
    reply = await peer_page.ctx.api.entities.GetEntity(
        GetEntityRequest(**peer_page.pair, name=entity, limit=MOST_OF_ENTITY)
    )
    latest, page = reply.conclusions[::-1], peer_page.ctx.paging
    return pb.ListConclusionsResponse(
        conclusions=latest[page.skip : page.skip + page.size], page=PageInfo(total=len(latest))
    )


async def timeline(ctx: PageContext) -> Response:
    peer_page, by_start = await PeerPage.of(ctx), pb.CONCLUSION_ORDER_START
    if field := ENDINGS.get(ctx.param("only")):
        order, only = pb.CONCLUSION_ORDER_CHANGE, {field: True}
    else:
        order, only = by_start, {}
    listed = await peer_page.listed(order, ctx.paging, history=True, **only)
    # Every page has the same axis, which starts with the first thing known.
    oldest = await peer_page.listed(by_start, PageRequest(size=1, reverse=True), history=True)
    return await peer_page.render(
        "timeline",
        chart=lifespans(listed.conclusions, oldest.conclusions, datetime.now(UTC)),
        successors=await peer_page.successors(listed.conclusions),
        endings=ENDINGS,
        page=listed.page,
    )
