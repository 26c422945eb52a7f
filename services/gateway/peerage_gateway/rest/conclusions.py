"""The routes that create, list, search and delete conclusions."""

from typing import Annotated

from fastapi import Response
from pydantic import BaseModel, Field

from peerage.v1 import conclusions_pb2 as pb
from peerage.v1 import context_pb2
from peerage_domain.errors import InvalidFilter, NotFound
from peerage_domain.validation import MAX_BATCH
from peerage_gateway.rest import resources
from peerage_gateway.rest.fields import (
    Distance,
    Filtered,
    Id,
    IdempotencyKey,
    PeerId,
    UpToHundred,
    filter_in,
)
from peerage_gateway.rest.pages import Page, Paging
from peerage_gateway.rest.recall_limits import AsOfField, limits_of
from peerage_gateway.rest.route import WORKSPACE, Api, new_router, no_content, or_empty, reply
from peerage_gateway.rest.times import local_timestamp
from peerage_gateway.stubs import Stubs

router = new_router("conclusions")

CONCLUSIONS = WORKSPACE + "/conclusions"
CONCLUSION = CONCLUSIONS + "/{conclusion_id}"


class NewConclusion(BaseModel):
    content: Annotated[str, Field(min_length=1, max_length=65_535)]
    observer_id: PeerId
    observed_id: PeerId
    session_id: Id | None = None


class NewConclusions(BaseModel):
    conclusions: list[NewConclusion] = Field(min_length=1, max_length=MAX_BATCH)


class ConclusionListing(Filtered, AsOfField):
    def named(self, role: str) -> str:
        """The one peer that the filter requires in this role. Naming it lets an index be used."""
        filters = self.filters or {}
        peer = filters.get(f"{role}_id", filters.get(role))
        return peer if isinstance(peer, str) and peer != "*" else ""


class ConclusionQuery(ConclusionListing):
    query: str
    top_k: UpToHundred = 10
    distance: Distance | None = None


@router.post(CONCLUSIONS, response_model=list[resources.Conclusion], status_code=201)
async def create_conclusions(
    api: Api, workspace_id: str, body: NewConclusions, idempotency_key: IdempotencyKey = ""
) -> Response:
    """An exact repeat returns the conclusion that is already held."""
    created = await api.conclusions.CreateConclusions(
        pb.CreateConclusionsRequest(
            workspace_id=workspace_id,
            conclusions=[pb.NewConclusion(**given.model_dump()) for given in body.conclusions],
            request_id=idempotency_key,
        )
    )
    return reply([resources.conclusion(conclusion) for conclusion in created.conclusions], 201)


@router.post(CONCLUSIONS + "/list", response_model=Page[resources.Conclusion])
async def list_conclusions(
    api: Api, workspace_id: str, paging: Paging, body: ConclusionListing | None = None
) -> Response:
    """Newest first."""
    body = body or ConclusionListing()
    request = pb.ListConclusionsRequest(
        workspace_id=workspace_id,
        observer_id=body.named("observer"),
        observed_id=body.named("observed"),
        filter_json=filter_in(body),
        page=paging.request(),
        include_sources=True,
        as_of=await local_timestamp(api, body.as_of, workspace_id),
    )
    listed = await or_empty(api.conclusions.ListConclusions(request), pb.ListConclusionsResponse)
    return paging.reply(map(resources.conclusion, listed.conclusions), listed.page.total)


@router.post(CONCLUSIONS + "/query", response_model=list[resources.Conclusion])
async def search_conclusions(api: Api, workspace_id: str, body: ConclusionQuery) -> Response:
    """The filters must name one observer and one observed peer."""
    observer, observed = body.named("observer"), body.named("observed")
    if not (observer and observed):
        raise InvalidFilter("filters must name one observer_id and one observed_id.")
    request = context_pb2.SearchConclusionsRequest(
        workspace_id=workspace_id,
        query=body.query,
        limit=body.top_k,
        observer_id=observer,
        observed_id=observed,
        filter_json=filter_in(body),
        max_distance=body.distance,
        limits=limits_of(None, None, await local_timestamp(api, body.as_of, workspace_id)),
        include_sources=True,
    )
    found = await or_empty(
        api.context.SearchConclusions(request), context_pb2.SearchConclusionsResponse
    )
    return reply([resources.conclusion(hit.conclusion) for hit in found.hits])


@router.get(CONCLUSION, response_model=resources.Conclusion)
async def get_conclusion(api: Api, workspace_id: str, conclusion_id: str) -> Response:
    return reply(resources.conclusion(await _unretracted(api, workspace_id, conclusion_id)))


@router.delete(CONCLUSION, status_code=204)
async def delete_conclusion(api: Api, workspace_id: str, conclusion_id: str) -> Response:
    """Retracts it: its sources never teach it again."""
    await _unretracted(api, workspace_id, conclusion_id)
    await api.conclusions.RetractConclusion(
        pb.RetractConclusionRequest(workspace_id=workspace_id, conclusion_id=conclusion_id)
    )
    return no_content()


async def _unretracted(api: Stubs, workspace: str, conclusion_id: str) -> pb.Conclusion:
    request = pb.GetConclusionRequest(workspace_id=workspace, conclusion_id=conclusion_id)
    found = (await api.conclusions.GetConclusion(request)).conclusion
    if found.HasField("retracted_at"):
        raise NotFound("conclusion", conclusion_id, "it was deleted")
    return found
