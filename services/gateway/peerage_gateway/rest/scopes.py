"""The routes for scopes and their sessions."""

from datetime import datetime
from typing import Literal

from fastapi import Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from peerage.v1 import scopes_pb2 as pb
from peerage.v1.paging_pb2 import PageRequest
from peerage_gateway.rest import resources
from peerage_gateway.rest.fields import Id, JsonObject, ScopeId, json_text
from peerage_gateway.rest.pages import Page, Paging
from peerage_gateway.rest.route import (
    MAY_CREATE,
    SCOPE,
    WORKSPACE,
    Api,
    found_or_created,
    new_router,
    no_content,
    or_empty,
    reply,
)

router = new_router("scopes")


class NewScope(BaseModel):
    id: ScopeId
    metadata: JsonObject | None = None


class ScopeSessions(BaseModel):
    session_ids: list[Id] = Field(min_length=1)


class Backfill(TypedDict):
    state: Literal["completed"]
    updated_at: datetime


class ScopeStatus(TypedDict):
    backfill_status: dict[str, Backfill]


@router.post(WORKSPACE + "/scopes", response_model=resources.Scope, responses=MAY_CREATE)
async def get_or_create_scope(api: Api, workspace_id: str, body: NewScope) -> Response:
    request = pb.EnsureScopeRequest(
        workspace_id=workspace_id, scope_id=body.id, metadata_json=json_text(body.metadata)
    )
    ensured = await api.scopes.EnsureScope(request)
    return found_or_created(resources.scope(ensured.scope), ensured.created)


@router.post(WORKSPACE + "/scopes/list", response_model=Page[resources.Scope])
async def list_scopes(api: Api, workspace_id: str, paging: Paging) -> Response:
    request = pb.ListScopesRequest(workspace_id=workspace_id, page=paging.request())
    listed = await or_empty(api.scopes.ListScopes(request), pb.ListScopesResponse)
    return paging.reply(map(resources.scope, listed.scopes), listed.page.total)


@router.get(SCOPE, response_model=resources.Scope)
async def get_scope(api: Api, workspace_id: str, scope_id: str) -> Response:
    request = pb.GetScopeRequest(workspace_id=workspace_id, scope_id=scope_id)
    return reply(resources.scope((await api.scopes.GetScope(request)).scope))


@router.delete(SCOPE, status_code=204)
async def delete_scope(api: Api, workspace_id: str, scope_id: str) -> Response:
    """Its sessions stay."""
    await api.scopes.DeleteScope(
        pb.DeleteScopeRequest(workspace_id=workspace_id, scope_id=scope_id)
    )
    return no_content()


@router.post(SCOPE + "/sessions", status_code=204)
async def add_sessions_to_scope(
    api: Api, workspace_id: str, scope_id: str, body: ScopeSessions
) -> Response:
    await api.scopes.ChangeScopeSessions(
        pb.ChangeScopeSessionsRequest(
            workspace_id=workspace_id, scope_id=scope_id, add=body.session_ids
        )
    )
    return no_content()


@router.post(SCOPE + "/sessions/list", response_model=Page[resources.Session])
async def list_sessions_in_scope(
    api: Api, workspace_id: str, scope_id: str, paging: Paging
) -> Response:
    """In the order they were added."""
    listed = await api.scopes.ListScopeSessions(
        pb.ListScopeSessionsRequest(
            workspace_id=workspace_id, scope_id=scope_id, page=paging.request()
        )
    )
    return paging.reply((resources.session(s.session) for s in listed.sessions), listed.page.total)


@router.delete(SCOPE + "/sessions/{session_id}", status_code=204)
async def remove_session_from_scope(
    api: Api, workspace_id: str, scope_id: str, session_id: str
) -> Response:
    await api.scopes.ChangeScopeSessions(
        pb.ChangeScopeSessionsRequest(
            workspace_id=workspace_id, scope_id=scope_id, remove=[session_id]
        )
    )
    return no_content()


@router.get(SCOPE + "/status", response_model=ScopeStatus)
async def get_scope_status(api: Api, workspace_id: str, scope_id: str) -> Response:
    """A scope copies nothing, so each session is complete from the moment it was added."""
    request = pb.ListScopeSessionsRequest(
        workspace_id=workspace_id, scope_id=scope_id, page=PageRequest(size=1000)
    )
    added = {}
    while True:
        listed = await api.scopes.ListScopeSessions(request)
        for s in listed.sessions:
            added[s.session.id] = Backfill(
                state="completed", updated_at=resources.moment(s.added_at)
            )
        if not listed.page.next_token:
            return reply(ScopeStatus(backfill_status=added))
        request.page.token = listed.page.next_token
