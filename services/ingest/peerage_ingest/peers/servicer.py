"""Serves the RPCs that create, read and list peers."""

from peerage.v1 import peers_pb2 as pb
from peerage_domain.validation import check_id
from peerage_ingest.configuration_checks import checked_for_peer
from peerage_ingest.name_search import name_contains
from peerage_ingest.peers.profile import checked_display_name, checked_role
from peerage_ingest.peers.records import create_peer, ensure_peers, peer_from, read_peer
from peerage_ingest.workspaces import ensure_workspace, optional_metadata
from peerage_runtime.request_filters import filter_in
from peerage_store.database import transaction
from peerage_store.pages import page_in_order, page_of
from peerage_store.reads.catalog import locate
from peerage_store.reads.filters import Resource
from peerage_store.statements import Clause, Pool, Statements

SQL = Statements(__package__, "servicer")


class Peers:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def EnsurePeer(self, request: pb.EnsurePeerRequest) -> pb.EnsurePeerResponse:
        name, metadata = check_id("peer_id", request.peer_id), optional_metadata(request)
        given = request.HasField("configuration")
        stored = checked_for_peer(request.configuration) if given else None
        profile, kept = _profile_of(request), list(request.keep_configuration)
        async with transaction(self._pool) as tx:
            workspace = (await ensure_workspace(tx, request.workspace_id))["id"]
            created = await create_peer(tx, workspace, name)
            key = (await ensure_peers(tx, workspace, [name]))[name]
            await SQL.update.run(tx, peer=key, metadata=metadata, configuration=stored, kept=kept)
            if any(value is not None for value in profile.values()):
                await SQL.set_profile.run(
                    tx, peer=key, keep=request.keep_existing_profile, **profile
                )
            if given and not created:
                await SQL.bump_workspace_revision.run(tx, workspace=workspace)
            peer = await read_peer(tx, key, request.workspace_id)
        return pb.EnsurePeerResponse(peer=peer, created=created)

    async def GetPeer(self, request: pb.GetPeerRequest) -> pb.GetPeerResponse:
        resolved = await locate(self._pool, request.workspace_id, peers=[request.peer_id])
        peer = await read_peer(self._pool, resolved.peer(request.peer_id), request.workspace_id)
        return pb.GetPeerResponse(peer=peer)

    async def ListPeers(self, request: pb.ListPeersRequest) -> pb.ListPeersResponse:
        where = await filter_in(request, Resource.PEER)
        where &= name_contains(SQL.names.clause(), request.name_contains)
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        listing = SQL.listing.clause(workspace=workspace.key, where=where)
        if request.by_activity:
            return await self._by_activity(request, listing)
        rows, page = await page_of(self._pool, listing, request.page)
        return pb.ListPeersResponse(peers=[peer_from(r, workspace.name) for r in rows], page=page)

    async def _by_activity(
        self, request: pb.ListPeersRequest, listing: Clause
    ) -> pb.ListPeersResponse:
        dated, order = SQL.with_last_message.clause(listing=listing), SQL.latest_first.clause()
        rows, page = await page_in_order(self._pool, dated, request.page, order)
        counts = await SQL.counts.rows(self._pool, peers=[row["id"] for row in rows])
        peers = [peer_from(row, request.workspace_id) for row in rows]
        for peer, row, counted in zip(peers, rows, counts, strict=True):
            activity = pb.PeerActivity(last_message_at=row["last_message_at"], **dict(counted))
            peer.activity.CopyFrom(activity)
        return pb.ListPeersResponse(peers=peers, page=page)


def _profile_of(request: pb.EnsurePeerRequest) -> dict[str, str | None]:
    """The role and display name to set. None keeps the stored value."""
    checked = {
        "role": checked_role("role", request.role),
        "display_name": checked_display_name("display_name", request.display_name),
    }
    given = {field.name for field, _ in request.ListFields()}
    return {name: value if name in given else None for name, value in checked.items()}
