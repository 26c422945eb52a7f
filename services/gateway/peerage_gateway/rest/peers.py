"""The routes for peers and their cards."""

from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from fastapi import Response
from pydantic import BaseModel
from typing_extensions import TypedDict

from peerage.v1 import cards_pb2, scopes_pb2
from peerage.v1 import peers_pb2 as pb
from peerage.v1.limits_pb2 import RecallLimits
from peerage.v1.paging_pb2 import PageRequest
from peerage_domain.errors import InvalidFilter, PeerageError
from peerage_gateway.rest import resources
from peerage_gateway.rest.configuration import PeerConfiguration
from peerage_gateway.rest.fields import (
    SCOPE_PREFIX,
    Filtered,
    JsonObject,
    PeerId,
    Target,
    filter_in,
    json_text,
)
from peerage_gateway.rest.pages import Page, Paging
from peerage_gateway.rest.route import (
    MAY_CREATE,
    PEER,
    WORKSPACE,
    Api,
    found_or_created,
    new_router,
    or_empty,
    reply,
)
from peerage_gateway.rest.times import Moment, local_timestamp
from peerage_gateway.stubs import Stubs

router = new_router("peers")

_T = TypeVar("_T")


class PeerChanges(BaseModel):
    metadata: JsonObject | None = None
    configuration: PeerConfiguration | None = None


class NewPeer(PeerChanges):
    id: PeerId


class PeerListing(Filtered):
    kind: Literal["scope", "all"] | None = None


class NewCard(BaseModel):
    peer_card: list[str]


class Card(TypedDict):
    peer_card: list[str] | None


@router.post(WORKSPACE + "/peers", response_model=resources.Peer, responses=MAY_CREATE)
async def get_or_create_peer(api: Api, workspace_id: str, body: NewPeer) -> Response:
    ensured = await _ensure(api, workspace_id, body.id, body)
    return found_or_created(resources.peer(ensured.peer), ensured.created)


@router.post(WORKSPACE + "/peers/list", response_model=Page[resources.Peer])
async def list_peers(
    api: Api, workspace_id: str, paging: Paging, body: PeerListing | None = None
) -> Response:
    """With `kind`, scopes are shown as peers named `scope.<id>`, after any real ones."""
    kind, page = body.kind if body else None, paging.request()
    if kind and body and body.filters:
        raise InvalidFilter("Scopes cannot be filtered; leave out either kind or filters.")
    listed = pb.ListPeersResponse()
    if kind != "scope":
        request = pb.ListPeersRequest(
            workspace_id=workspace_id, filter_json=filter_in(body), page=page
        )
        listed = await or_empty(api.peers.ListPeers(request), pb.ListPeersResponse)
    if kind:
        page.skip = max(page.skip - listed.page.total, 0)
        await _add_scopes(api, workspace_id, page, listed)
    return paging.reply(map(resources.peer, listed.peers[: paging.size]), listed.page.total)


@router.put(PEER, response_model=resources.Peer)
async def update_peer(api: Api, workspace_id: str, peer_id: PeerId, body: PeerChanges) -> Response:
    """Metadata is replaced whole. Configuration is merged by key, and an empty one clears it."""
    return reply(resources.peer((await _ensure(api, workspace_id, peer_id, body)).peer))


@router.delete(PEER, response_model=resources.Deletion, status_code=202)
async def delete_peer(api: Api, workspace_id: str, peer_id: str) -> Response:
    """Erases the peer, its messages, what is believed about it and what it believes."""
    request = pb.DeletePeerRequest(workspace_id=workspace_id, peer_id=peer_id)
    return reply(resources.deletion((await api.peers.DeletePeer(request)).erasure), 202)


@router.get(PEER + "/card", response_model=Card)
async def get_card(
    api: Api, workspace_id: str, peer_id: str, target: Target = None, as_of: Moment | None = None
) -> Response:
    request = cards_pb2.GetCardRequest(
        workspace_id=workspace_id,
        observer_id=peer_id,
        observed_id=target or "",
        limits=RecallLimits(as_of=await local_timestamp(api, as_of, workspace_id, peer=peer_id)),
    )
    found = await or_empty(api.cards.GetCard(request), cards_pb2.GetCardResponse)
    if not found.card.lines:
        # An unknown target has no card, but an unknown observer is an error.
        await api.peers.GetPeer(pb.GetPeerRequest(workspace_id=workspace_id, peer_id=peer_id))
    return reply(Card(peer_card=resources.card(found.card)))


@router.put(PEER + "/card", response_model=Card)
async def set_card(
    api: Api, workspace_id: str, peer_id: PeerId, body: NewCard, target: Target = None
) -> Response:
    request = cards_pb2.SetCardRequest(
        workspace_id=workspace_id,
        observer_id=peer_id,
        observed_id=target or "",
        lines=body.peer_card,
    )
    stored = await creating_peers(
        api, workspace_id, [peer_id, target], lambda: api.cards.SetCard(request)
    )
    return reply(Card(peer_card=resources.card(stored.card) or []))


async def creating_peers(
    api: Stubs, workspace: str, peers: list[str | None], call: Callable[[], Awaitable[_T]]
) -> _T:
    """Makes the call; if one of its peers is missing, creates them and calls again."""
    try:
        return await call()
    except PeerageError as error:
        if error.reason not in ("PEER_NOT_FOUND", "WORKSPACE_NOT_FOUND"):
            raise
    for peer in filter(None, peers):
        await _ensure(api, workspace, peer, PeerChanges())
    return await call()


async def _ensure(
    api: Stubs, workspace: str, peer: str, given: PeerChanges
) -> pb.EnsurePeerResponse:
    return await api.peers.EnsurePeer(
        pb.EnsurePeerRequest(
            workspace_id=workspace,
            peer_id=peer,
            metadata_json=json_text(given.metadata),
            configuration=given.configuration.proto() if given.configuration else None,
            keep_configuration=given.configuration.unnamed if given.configuration else None,
        )
    )


async def _add_scopes(
    api: Stubs, workspace: str, page: PageRequest, listed: pb.ListPeersResponse
) -> None:
    request = scopes_pb2.ListScopesRequest(workspace_id=workspace, page=page)
    found = await or_empty(api.scopes.ListScopes(request), scopes_pb2.ListScopesResponse)
    listed.page.total += found.page.total
    for scope in found.scopes:
        listed.peers.add(
            id=SCOPE_PREFIX + scope.id,
            workspace_id=workspace,
            metadata_json=scope.metadata_json,
            created_at=scope.created_at,
        )
