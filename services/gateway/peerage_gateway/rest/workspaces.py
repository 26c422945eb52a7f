"""The routes that create, list, update and delete workspaces."""

from fastapi import Response
from pydantic import BaseModel

from peerage.v1 import workspaces_pb2 as pb
from peerage_gateway.rest import resources
from peerage_gateway.rest.configuration import Configuration
from peerage_gateway.rest.fields import Filtered, Id, JsonObject, filter_in, json_text
from peerage_gateway.rest.pages import Page, Paging
from peerage_gateway.rest.route import (
    MAY_CREATE,
    WORKSPACE,
    WORKSPACES,
    Api,
    found_or_created,
    new_router,
    or_empty,
    reply,
)

router = new_router("workspaces")


class WorkspaceChanges(BaseModel):
    metadata: JsonObject | None = None
    configuration: Configuration | None = None


class NewWorkspace(WorkspaceChanges):
    id: Id


@router.post(WORKSPACES, response_model=resources.Workspace, responses=MAY_CREATE)
async def get_or_create_workspace(api: Api, body: NewWorkspace) -> Response:
    """An existing workspace is left as it is."""
    ensured = await api.workspaces.EnsureWorkspace(
        pb.EnsureWorkspaceRequest(
            workspace_id=body.id,
            metadata_json=json_text(body.metadata),
            configuration=body.configuration.proto() if body.configuration else None,
        )
    )
    return found_or_created(resources.workspace(ensured.workspace), ensured.created)


@router.post(WORKSPACES + "/list", response_model=Page[resources.Workspace])
async def list_workspaces(api: Api, paging: Paging, body: Filtered | None = None) -> Response:
    listed = await api.workspaces.ListWorkspaces(
        pb.ListWorkspacesRequest(filter_json=filter_in(body), page=paging.request())
    )
    return paging.reply(map(resources.workspace, listed.workspaces), listed.page.total)


@router.put(WORKSPACE, response_model=resources.Workspace)
async def update_workspace(api: Api, workspace_id: str, body: WorkspaceChanges) -> Response:
    """Metadata is replaced whole; configuration is merged by top-level key."""
    stored = None
    if body.configuration and body.configuration.own_keys:
        request = api.workspaces.GetWorkspace(pb.GetWorkspaceRequest(workspace_id=workspace_id))
        stored = (await or_empty(request, pb.GetWorkspaceResponse)).workspace.configuration
    updated = await api.workspaces.UpdateWorkspace(
        pb.UpdateWorkspaceRequest(
            workspace_id=workspace_id,
            metadata_json=json_text(body.metadata),
            configuration=body.configuration.proto(stored) if body.configuration else None,
            extra_changes_json=body.configuration.own_keys_json if body.configuration else None,
        )
    )
    return reply(resources.workspace(updated.workspace))


@router.delete(WORKSPACE, response_model=resources.Deletion, status_code=202)
async def delete_workspace(api: Api, workspace_id: str, force: bool = False) -> Response:
    """Refused with 409 while it has sessions, unless `force` is set."""
    deleted = await api.workspaces.DeleteWorkspace(
        pb.DeleteWorkspaceRequest(workspace_id=workspace_id, only_if_empty=not force)
    )
    return reply(resources.deletion(deleted.erasure), 202)
