"""The routes that search messages."""

from fastapi import Response
from pydantic import Field

from peerage.v1 import context_pb2 as pb
from peerage_domain.errors import InvalidFilter
from peerage_gateway.rest import resources
from peerage_gateway.rest.fields import Filtered, UpToHundred, json_text
from peerage_gateway.rest.recall_limits import AsOfField, Scopes, limits_of
from peerage_gateway.rest.route import PEER, SESSION, WORKSPACE, Api, new_router, or_empty, reply
from peerage_gateway.rest.times import Moment, local_timestamp
from peerage_gateway.stubs import Stubs

router = new_router("search")


class Search(Filtered, AsOfField):
    query: str
    limit: UpToHundred = 10
    scope: Scopes | None = None
    asked_at: Moment | None = Field(
        default=None, description="What dates in the query are relative to."
    )


@router.post(WORKSPACE + "/search", response_model=list[resources.Message])
async def search_workspace(api: Api, workspace_id: str, body: Search) -> Response:
    """By meaning and by keyword, best first."""
    return await _search(api, workspace_id, body)


@router.post(PEER + "/search", response_model=list[resources.Message])
async def search_peer(api: Api, workspace_id: str, peer_id: str, body: Search) -> Response:
    """Among the messages that the peer wrote."""
    return await _search(api, workspace_id, body, peer=peer_id)


@router.post(SESSION + "/search", response_model=list[resources.Message])
async def search_session(api: Api, workspace_id: str, session_id: str, body: Search) -> Response:
    return await _search(api, workspace_id, body, session=session_id)


async def _search(
    api: Stubs, workspace: str, body: Search, *, peer: str = "", session: str = ""
) -> Response:
    filters = dict(body.filters or {})
    witness = filters.pop("peer_perspective", None)
    if not isinstance(witness, str | None):
        raise InvalidFilter("filters.peer_perspective must be one peer's id.")
    as_of = await local_timestamp(api, body.as_of, workspace, peer=peer, session=session)
    request = pb.SearchMessagesRequest(
        workspace_id=workspace,
        query=body.query,
        limit=body.limit,
        session_id=session,
        author_id=peer,
        witness_id=witness or "",
        filter_json=json_text(filters) or "",
        limits=limits_of(None, body.scope, as_of),
        asked_at=await local_timestamp(api, body.asked_at, workspace, peer=peer, session=session),
        skip_passages=True,
    )
    found = await or_empty(api.context.SearchMessages(request), pb.SearchMessagesResponse)
    return reply([resources.message(hit.message) for hit in found.hits])
