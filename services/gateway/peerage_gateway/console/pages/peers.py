"""Who a peer is, and what one observer believes about it: now, and over time."""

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
from peerage_gateway.console.visit import Visit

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
class Subject:
    """The peer and the observer that a page is about."""

    visit: Visit
    peer: Peer
    observer: str
    counts: pb.CountConclusionsResponse

    @classmethod
    async def of(cls, visit: Visit) -> Self:
        request = GetPeerRequest(workspace_id=visit.workspace, peer_id=visit.text("peer"))
        peer = (await visit.api.peers.GetPeer(request)).peer
        observer, counts = visit.text("observer") or peer.id, pb.CountConclusionsResponse()
        visit.names.update(names_of([peer]))
        if visit.reaches_workspace:
            counts = await visit.api.conclusions.CountConclusions(
                pb.CountConclusionsRequest(
                    workspace_id=visit.workspace, observer_id=observer, observed_id=peer.id
                )
            )
        return cls(visit, peer, observer, counts)

    @property
    def pair(self) -> dict[str, Any]:
        """The fields by which a request names them."""
        return {
            "workspace_id": self.visit.workspace,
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
        listed: pb.ListConclusionsResponse = await self.visit.api.conclusions.ListConclusions(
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

    async def show(self, template: str, **values: Any) -> Response:
        held = {self.peer.id: 0, self.observer: 0}
        held.update((counted.name, counted.count) for counted in self.counts.observers)
        await self.visit.look_up_names(*held)
        return await self.visit.show(
            template,
            peer=self.peer,
            observer=self.observer,
            observers=held,
            counts=self.counts,
            kinds=KINDS,
            **values,
        )


async def profile(visit: Visit) -> Response:
    subject, api = await Subject.of(visit), visit.api
    card = await api.cards.GetCard(GetCardRequest(**subject.pair))
    sessions = await api.sessions.ListSessions(
        ListSessionsRequest(
            workspace_id=visit.workspace,
            peer_id=subject.peer.id,
            by_activity=True,
            page=PageRequest(size=4, count_total=True),
        )
    )
    await visit.look_up_names(sessions=sessions.sessions)
    memory = await (_digest(subject) if visit.reaches_workspace else _represented(subject))
    return await subject.show("peer", card=card.card, sessions=sessions, **memory)


async def _digest(subject: Subject) -> dict[str, Any]:
    by_change = pb.CONCLUSION_ORDER_CHANGE
    changed = await subject.listed(by_change, FEW, history=True, NOT=[{"is_replaced": True}])
    replaced = await subject.listed(by_change, FEW, history=True, is_replaced=True)
    return {
        "guidance": await subject.listed(
            pb.CONCLUSION_ORDER_IMPORTANCE, FEW, kind=["directive", "lesson"]
        ),
        "entities": await subject.visit.api.entities.ListEntities(
            ListEntitiesRequest(**subject.pair, limit=ENTITIES_SHOWN)
        ),
        "changed": changed.conclusions,
        "replaced": replaced,
        "successors": await subject.successors(replaced.conclusions),
    }


async def _represented(subject: Subject) -> dict[str, Any]:
    """A peer's own key lists no conclusions, but may read its representation."""
    reply = await subject.visit.api.context.GetRepresentation(
        GetRepresentationRequest(**subject.pair, selection=Selection(max_conclusions=100))
    )
    return {"represented": reply.representation.conclusions}


async def conclusions(visit: Visit) -> Response:
    subject, part = await Subject.of(visit), visit.text("q").strip()
    if visit.text("entity"):
        listed = await _naming(subject, visit.text("entity"))
    else:
        listed = await subject.listed(
            pb.CONCLUSION_ORDER_IMPORTANCE,
            visit.paging,
            kind=visit.text("kind"),
            attribute=visit.text("topic"),
            content=part and {"icontains": part},
        )
    return await subject.show("conclusions", listed=listed)


async def _naming(subject: Subject, entity: str) -> pb.ListConclusionsResponse:
    """GetEntity has no pages, so one is cut from its reply."""
    reply = await subject.visit.api.entities.GetEntity(
        GetEntityRequest(**subject.pair, name=entity, limit=MOST_OF_ENTITY)
    )
    latest, page = reply.conclusions[::-1], subject.visit.paging
    return pb.ListConclusionsResponse(
        conclusions=latest[page.skip : page.skip + page.size], page=PageInfo(total=len(latest))
    )


async def timeline(visit: Visit) -> Response:
    subject, by_start = await Subject.of(visit), pb.CONCLUSION_ORDER_START
    if field := ENDINGS.get(visit.text("only")):
        order, only = pb.CONCLUSION_ORDER_CHANGE, {field: True}
    else:
        order, only = by_start, {}
    listed = await subject.listed(order, visit.paging, history=True, **only)
    # Every page has the same axis, which starts with the first thing known.
    oldest = await subject.listed(by_start, PageRequest(size=1, reverse=True), history=True)
    return await subject.show(
        "timeline",
        chart=lifespans(listed.conclusions, oldest.conclusions, datetime.now(UTC)),
        successors=await subject.successors(listed.conclusions),
        endings=ENDINGS,
        page=listed.page,
    )
