"""Serves the RPCs that create, read and list sessions."""

from peerage.v1 import sessions_pb2 as pb
from peerage_domain.validation import check_id, check_size
from peerage_ingest.name_search import name_contains
from peerage_ingest.sessions.locked_session import LockedSession, session_from
from peerage_ingest.workspaces import changed_extra, settings_in
from peerage_runtime.request_filters import filter_in
from peerage_store.database import transaction
from peerage_store.pages import page_in_order, page_of
from peerage_store.reads.catalog import MAX_SCOPES, locate
from peerage_store.reads.filters import Resource
from peerage_store.statements import Clause, Pool, Statements

SQL = Statements(__package__, "servicer")


class Sessions:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def EnsureSession(self, request: pb.EnsureSessionRequest) -> pb.EnsureSessionResponse:
        settings = settings_in(request)
        check_size("scope_ids", request.scope_ids, MAX_SCOPES)
        scopes = sorted({check_id("scope_id", name) for name in request.scope_ids})
        async with transaction(self._pool) as tx:
            locked = await LockedSession.lock(
                tx, request.workspace_id, request.session_id, **settings
            )
            created = locked.created
            if extra := changed_extra(request, locked.row):
                locked = await LockedSession.lock(
                    tx, request.workspace_id, request.session_id, configuration=extra
                )
            await locked.join(request.members)
            if scopes:
                await SQL.join_scopes.run(
                    tx, workspace=locked.workspace, session=locked.session, scopes=scopes
                )
        session = session_from(locked.row, request.workspace_id)
        return pb.EnsureSessionResponse(session=session, created=created)

    async def GetSession(self, request: pb.GetSessionRequest) -> pb.GetSessionResponse:
        resolved = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
        row = await SQL.get.one(self._pool, session=resolved.session(request.session_id))
        return pb.GetSessionResponse(session=session_from(row, request.workspace_id))

    async def ListSessions(self, request: pb.ListSessionsRequest) -> pb.ListSessionsResponse:
        where = await filter_in(request, Resource.SESSION)
        where &= name_contains(SQL.names.clause(), request.name_contains)
        resolved = await locate(self._pool, request.workspace_id, peers=[request.peer_id])
        if request.peer_id:
            where &= SQL.joined_by.clause(peer=resolved.peer(request.peer_id))
        listing = SQL.listing.clause(workspace=resolved.workspace.key, where=where)
        if request.by_activity:
            return await self._by_activity(
                request, listing, resolved.peer_if_named(request.peer_id)
            )
        rows, page = await page_of(self._pool, listing, request.page)
        sessions = [session_from(row, request.workspace_id) for row in rows]
        return pb.ListSessionsResponse(sessions=sessions, page=page)

    async def _by_activity(
        self, request: pb.ListSessionsRequest, listing: Clause, peer: int | None
    ) -> pb.ListSessionsResponse:
        """Given a peer, it counts only messages that the peer witnessed, as its own key may ask."""
        dated = SQL.with_last_message.clause(listing=listing, witness=peer)
        rows, page = await page_in_order(self._pool, dated, request.page, SQL.latest_first.clause())
        said = await SQL.activity.rows(
            self._pool, sessions=[row["id"] for row in rows], witness=peer
        )
        sessions = [session_from(row, request.workspace_id) for row in rows]
        for session, row, counts in zip(sessions, rows, said, strict=True):
            activity = pb.SessionActivity(last_message_at=row["last_message_at"], **dict(counts))
            session.activity.CopyFrom(activity)
        return pb.ListSessionsResponse(sessions=sessions, page=page)
