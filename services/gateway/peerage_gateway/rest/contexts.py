"""The routes for representations, contexts and summaries."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from peerage.context import card_lines
from peerage.v1 import context_pb2 as pb
from peerage.v1 import summaries_pb2
from peerage_domain.errors import InvalidArgument, PeerageError
from peerage_gateway.rest import resources
from peerage_gateway.rest.fields import Distance, ScopeId, Target, UpToHundred
from peerage_gateway.rest.recall_limits import AsOfField, PeerRecallLimitFields, limits_of
from peerage_gateway.rest.route import (
    PEER,
    SESSION,
    Api,
    new_router,
    or_empty,
    reply,
    with_fast_parser,
)
from peerage_gateway.rest.times import local_timestamp
from peerage_gateway.stubs import Stubs

router = new_router("context")


class SelectionFields(BaseModel):
    search_query: str | None = None
    search_top_k: UpToHundred | None = None
    search_max_distance: Distance | None = None
    include_most_frequent: bool | None = None
    max_conclusions: UpToHundred | None = None

    def selection(self, most: int) -> pb.Selection:
        return pb.Selection(
            query=self.search_query or "",
            query_top_k=self.search_top_k or 0,
            max_distance=self.search_max_distance,
            include_most_frequent=bool(self.include_most_frequent),
            max_conclusions=self.max_conclusions or most,
        )


class RepresentationRequest(SelectionFields, PeerRecallLimitFields):
    pass


class PeerContextQuery(SelectionFields, AsOfField):
    target: Target = None
    include_most_frequent: bool | None = True


class SessionContextQuery(SelectionFields, AsOfField):
    tokens: int | None = Field(
        default=None, ge=0, le=100_000, description="The whole reply fits in it."
    )
    summary: bool = True
    peer_target: Target = None
    peer_perspective: Target = None
    limit_to_session: bool = False
    scope: ScopeId | None = None
    sessions: list[str] | None = None

    def allowlist(self, session: str) -> list[str] | None:
        if not self.peer_target and (self.peer_perspective or self.scope or self.sessions):
            raise InvalidArgument("peer_perspective, scope and sessions each need peer_target.")
        if self.scope and self.peer_perspective:
            raise InvalidArgument("scope cannot be combined with peer_perspective.")
        if self.sessions and (self.scope or self.limit_to_session):
            raise InvalidArgument("sessions cannot be combined with scope or limit_to_session.")
        if self.sessions and session not in self.sessions:
            raise InvalidArgument("sessions must include the session itself.")
        return [session] if self.limit_to_session else self.sessions or None


class Representation(TypedDict):
    representation: str


class PeerContext(Representation):
    peer_id: str
    target_id: str
    peer_card: list[str] | None


class SessionContext(TypedDict):
    id: str
    messages: list[resources.Message]
    summary: resources.Summary | None
    peer_representation: str | None
    peer_card: list[str] | None


class Summaries(TypedDict):
    id: str
    short_summary: resources.Summary | None
    long_summary: resources.Summary | None


async def _representation_request_in(request: Request) -> dict[str, Any]:
    return {"body": RepresentationRequest.model_validate(await request.json())}


@router.post(PEER + "/representation", response_model=Representation)
@with_fast_parser(_representation_request_in)
async def get_representation(
    api: Api, workspace_id: str, peer_id: str, body: RepresentationRequest | None = None
) -> Response:
    """Markdown with one conclusion a line, best first."""
    body = body or RepresentationRequest()
    limits = body.limits(await local_timestamp(api, body.as_of, workspace_id, peer=peer_id))
    if body.session_id:
        limits.sessions.session_ids[:] = [body.session_id]
    request = pb.GetRepresentationRequest(
        workspace_id=workspace_id,
        observer_id=body.observer(peer_id),
        observed_id=body.target or "",
        selection=body.selection(25),
        limits=limits,
        text_only=True,
    )
    found = await or_empty(api.context.GetRepresentation(request), pb.GetRepresentationResponse)
    return reply(Representation(representation=found.representation.text))


@router.get(PEER + "/context", response_model=PeerContext)
async def get_peer_context(
    api: Api, workspace_id: str, peer_id: str, query: Annotated[PeerContextQuery, Query()]
) -> Response:
    """The representation and the card."""
    request = pb.GetRepresentationRequest(
        workspace_id=workspace_id,
        observer_id=peer_id,
        observed_id=query.target or "",
        selection=query.selection(100),
        limits=limits_of(
            None, None, await local_timestamp(api, query.as_of, workspace_id, peer=peer_id)
        ),
        include_card=True,
        text_only=True,
    )
    found = await or_empty(api.context.GetRepresentation(request), pb.GetRepresentationResponse)
    return reply(
        PeerContext(
            peer_id=peer_id,
            target_id=query.target or peer_id,
            representation=found.representation.text,
            peer_card=card_lines(found.card) or None,
        )
    )


async def _session_query_in(request: Request) -> dict[str, Any]:
    given = {**request.query_params, "sessions": request.query_params.getlist("sessions") or None}
    return {"query": SessionContextQuery.model_validate(given)}


@router.get(SESSION + "/context", response_model=SessionContext)
@with_fast_parser(_session_query_in)
async def get_session_context(
    api: Api, workspace_id: str, session_id: str, query: Annotated[SessionContextQuery, Query()]
) -> Response:
    """The latest messages, a summary of those before them, and what is known of `peer_target`."""
    as_of = await local_timestamp(api, query.as_of, workspace_id, session=session_id)
    request = pb.GetContextRequest(
        workspace_id=workspace_id,
        session_id=session_id,
        max_tokens=query.tokens,
        skip_summary=not query.summary,
        observed_id=query.peer_target or "",
        observer_id=query.peer_perspective or "",
        selection=query.selection(100),
        limits=limits_of(query.allowlist(session_id), query.scope, as_of),
        text_only=True,
    )
    found = await or_empty(_context(api, request), pb.GetContextResponse)
    return reply(
        SessionContext(
            id=session_id,
            messages=[resources.message(message) for message in found.messages],
            summary=resources.summary(found.summary),
            peer_representation=found.representation.text if query.peer_target else None,
            peer_card=card_lines(found.card) or None,
        )
    )


@router.get(SESSION + "/summaries", response_model=Summaries)
async def get_summaries(api: Api, workspace_id: str, session_id: str) -> Response:
    request = summaries_pb2.GetSummariesRequest(workspace_id=workspace_id, session_id=session_id)
    found = await or_empty(api.summaries.GetSummaries(request), summaries_pb2.GetSummariesResponse)
    short, long = resources.summary(found.short_summary), resources.summary(found.long_summary)
    return reply(Summaries(id=session_id, short_summary=short, long_summary=long))


async def _context(api: Stubs, request: pb.GetContextRequest) -> pb.GetContextResponse:
    """Nothing is known of an unknown target, but the session's messages are still wanted."""
    try:
        return await api.context.GetContext(request)
    except PeerageError as error:
        if error.reason != "PEER_NOT_FOUND":
            raise
    request.ClearField("observed_id")
    return await api.context.GetContext(request)
