"""Serves the RPCs for scopes, which are named sets of sessions that limit recall."""

from peerage.v1 import scopes_pb2 as pb
from peerage_domain.errors import NotFound
from peerage_domain.validation import check_id, check_size
from peerage_ingest.sessions.locked_session import session_from
from peerage_ingest.workspaces import ensure_workspace, optional_metadata
from peerage_store.pages import page_of
from peerage_store.reads.catalog import MAX_ALLOWED_SESSIONS, ResolvedNames, locate
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "scopes")


class Scopes:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def EnsureScope(self, request: pb.EnsureScopeRequest) -> pb.EnsureScopeResponse:
        name, metadata = check_id("scope_id", request.scope_id), optional_metadata(request)
        workspace = (await ensure_workspace(self._pool, request.workspace_id))["id"]
        row = await SQL.upsert.one(self._pool, workspace=workspace, name=name, metadata=metadata)
        return pb.EnsureScopeResponse(scope=_scope_from(row), created=row["created"])

    async def GetScope(self, request: pb.GetScopeRequest) -> pb.GetScopeResponse:
        row = await self._find(await locate(self._pool, request.workspace_id), request.scope_id)
        return pb.GetScopeResponse(scope=_scope_from(row))

    async def ListScopes(self, request: pb.ListScopesRequest) -> pb.ListScopesResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        rows, page = await page_of(
            self._pool, SQL.listing.clause(workspace=workspace.key), request.page
        )
        return pb.ListScopesResponse(scopes=map(_scope_from, rows), page=page)

    async def DeleteScope(self, request: pb.DeleteScopeRequest) -> pb.DeleteScopeResponse:
        row = await self._find(await locate(self._pool, request.workspace_id), request.scope_id)
        await SQL.delete.run(self._pool, scope=row["id"])
        return pb.DeleteScopeResponse()

    async def ChangeScopeSessions(
        self, request: pb.ChangeScopeSessionsRequest
    ) -> pb.ChangeScopeSessionsResponse:
        check_size("add", request.add, MAX_ALLOWED_SESSIONS)
        check_size("remove", request.remove, MAX_ALLOWED_SESSIONS)
        resolved = await locate(
            self._pool, request.workspace_id, sessions=[*request.add, *request.remove]
        )
        await SQL.change.run(
            self._pool,
            scope=(await self._find(resolved, request.scope_id))["id"],
            add=[resolved.session(name) for name in request.add],
            remove=[resolved.session(name) for name in request.remove],
        )
        return pb.ChangeScopeSessionsResponse()

    async def ListScopeSessions(
        self, request: pb.ListScopeSessionsRequest
    ) -> pb.ListScopeSessionsResponse:
        scope = await self._find(await locate(self._pool, request.workspace_id), request.scope_id)
        rows, page = await page_of(
            self._pool, SQL.sessions.clause(scope=scope["id"]), request.page, key="place"
        )
        sessions = [
            pb.ScopedSession(
                session=session_from(row, request.workspace_id), added_at=row["added_at"]
            )
            for row in rows
        ]
        return pb.ListScopeSessionsResponse(sessions=sessions, page=page)

    async def _find(self, resolved: ResolvedNames, name: str) -> Row:
        row = await SQL.get.row(
            self._pool, workspace=resolved.workspace.key, name=check_id("scope_id", name)
        )
        if row is None:
            raise NotFound("scope", name)
        return row


def _scope_from(row: Row) -> pb.Scope:
    return pb.Scope(id=row["name"], metadata_json=row["metadata"], created_at=row["created_at"])
