"""Serves the RPCs that create, read, update and list workspaces."""

import json
from typing import Any

from peerage.v1 import workspaces_pb2 as pb
from peerage.v1.configuration_pb2 import Configuration
from peerage_domain import configuration
from peerage_domain.errors import NotFound
from peerage_domain.validation import check_id, clean_metadata
from peerage_ingest.configuration_checks import checked_configuration
from peerage_runtime.request_filters import filter_in
from peerage_store.database import transaction
from peerage_store.pages import page_of
from peerage_store.reads.filters import Resource
from peerage_store.statements import Executor, Pool, Row, Statements

SQL = Statements(__package__, "workspaces")


class Workspaces:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def EnsureWorkspace(
        self, request: pb.EnsureWorkspaceRequest
    ) -> pb.EnsureWorkspaceResponse:
        row = await ensure_workspace(self._pool, request.workspace_id, **settings_in(request))
        return pb.EnsureWorkspaceResponse(workspace=_workspace_from(row), created=row["created"])

    async def GetWorkspace(self, request: pb.GetWorkspaceRequest) -> pb.GetWorkspaceResponse:
        row = await SQL.get.row(self._pool, name=check_id("workspace_id", request.workspace_id))
        if row is None:
            raise NotFound("workspace", request.workspace_id)
        return pb.GetWorkspaceResponse(workspace=_workspace_from(row))

    async def UpdateWorkspace(
        self, request: pb.UpdateWorkspaceRequest
    ) -> pb.UpdateWorkspaceResponse:
        name = check_id("workspace_id", request.workspace_id)
        settings = settings_in(request)
        async with transaction(self._pool) as tx:
            row = await SQL.upsert.one(tx, name=name, **settings)
            if extra := changed_extra(request, row):
                row = await SQL.upsert.one(tx, name=name, metadata=None, configuration=extra)
        return pb.UpdateWorkspaceResponse(workspace=_workspace_from(row))

    async def ListWorkspaces(self, request: pb.ListWorkspacesRequest) -> pb.ListWorkspacesResponse:
        where = await filter_in(request, Resource.WORKSPACE)
        listing = SQL.listing.clause(where=where)
        rows, page = await page_of(self._pool, listing, request.page)
        return pb.ListWorkspacesResponse(workspaces=map(_workspace_from, rows), page=page)


def optional_metadata(message: Any) -> str | None:
    if not message.HasField("metadata_json"):
        return None
    return clean_metadata("metadata", message.metadata_json)


def settings_in(request: Any) -> dict[str, Any]:
    """A request's checked metadata and configuration; None for one that it does not set."""
    if getattr(request, "extra_changes_json", ""):
        request.configuration.ClearField("extra_json")
    stored = checked_configuration(request.configuration)
    return {
        "metadata": optional_metadata(request),
        "configuration": None if stored == "{}" else stored,
    }


def changed_extra(request: Any, locked: Row) -> str | None:
    """The stored form of the row's `extra_json` with the request's changes, if it has any."""
    if not request.extra_changes_json:
        return None
    changes = json.loads(clean_metadata("extra_changes_json", request.extra_changes_json))
    stored = configuration.from_stored(Configuration, locked["configuration"]).extra_json
    merged = json.loads(clean_metadata("extra_json", stored)) | changes
    return checked_configuration(Configuration(extra_json=json.dumps(merged, ensure_ascii=False)))


async def ensure_workspace(
    db: Executor, name: str, metadata: str | None = None, configuration: str | None = None
) -> Row:
    check_id("workspace_id", name)
    # Empty when another call created it after this statement's snapshot: the next one sees it.
    while not (
        row := await SQL.ensure.row(db, name=name, metadata=metadata, configuration=configuration)
    ):
        continue
    return row


def _workspace_from(row: Row) -> pb.Workspace:
    return pb.Workspace(
        id=row["name"],
        uid=str(row["uid"]),
        metadata_json=row["metadata"],
        configuration=configuration.from_stored(Configuration, row["configuration"]),
        created_at=row["created_at"],
    )
