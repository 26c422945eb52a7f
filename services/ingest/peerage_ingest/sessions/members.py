"""Serves the RPCs that read and change a session's members."""

from peerage.v1 import sessions_pb2 as pb
from peerage.v1.configuration_pb2 import MemberConfiguration
from peerage_domain.errors import NotFound
from peerage_ingest.peers.records import peer_from
from peerage_ingest.sessions.locked_session import LockedSession, session_from
from peerage_store.database import transaction
from peerage_store.pages import page_of
from peerage_store.reads.catalog import locate
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "members")


class Members:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def ChangeMembers(self, request: pb.ChangeMembersRequest) -> pb.ChangeMembersResponse:
        async with transaction(self._pool) as tx:
            locked = await LockedSession.lock(tx, request.workspace_id, request.session_id)
            await locked.leave(request.leave)
            await (locked.replace if request.replace else locked.join)(request.join)
        return pb.ChangeMembersResponse(session=session_from(locked.row, request.workspace_id))

    async def ListMembers(self, request: pb.ListMembersRequest) -> pb.ListMembersResponse:
        resolved = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
        session = resolved.session(request.session_id)
        listing = SQL.listing.clause(session=session, past=request.include_past)
        rows, page = await page_of(self._pool, listing, request.page)
        members = [_member_from(row, request.workspace_id) for row in rows]
        return pb.ListMembersResponse(members=members, page=page)

    async def GetMember(self, request: pb.GetMemberRequest) -> pb.GetMemberResponse:
        resolved = await locate(
            self._pool, request.workspace_id, sessions=[request.session_id], peers=[request.peer_id]
        )
        session, peer = resolved.session(request.session_id), resolved.peer(request.peer_id)
        row = await SQL.last_membership.row(self._pool, session=session, peer=peer)
        if row is None:
            raise NotFound("member", request.peer_id, "add the peer to the session first")
        return pb.GetMemberResponse(member=_member_from(row, request.workspace_id))

    async def UpdateMember(self, request: pb.UpdateMemberRequest) -> pb.UpdateMemberResponse:
        async with transaction(self._pool) as tx:
            locked = await LockedSession.lock(tx, request.workspace_id, request.session_id)
            peer = await locked.configure(request.peer_id, request.configuration)
            row = await SQL.last_membership.one(tx, session=locked.session, peer=peer)
        return pb.UpdateMemberResponse(member=_member_from(row, request.workspace_id))


def _member_from(row: Row, workspace: str) -> pb.Member:
    return pb.Member(
        peer=peer_from(row, workspace),
        configuration=MemberConfiguration(
            observe_me=row["observe_me"], observe_others=row["observe_others"]
        ),
        joined_at=row["joined_at"],
        left_at=row["left_at"],
    )
