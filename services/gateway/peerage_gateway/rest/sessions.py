"""The routes for sessions and their members."""

from typing import Annotated

from fastapi import Body, Response
from pydantic import BaseModel

from peerage.v1 import configuration_pb2
from peerage.v1 import sessions_pb2 as pb
from peerage_domain.validation import MAX_JOINING, check_size
from peerage_gateway.rest import resources
from peerage_gateway.rest.configuration import Configuration, MemberConfiguration
from peerage_gateway.rest.fields import (
    Filtered,
    Id,
    IdempotencyKey,
    JsonObject,
    PeerId,
    ScopeId,
    filter_in,
    json_text,
)
from peerage_gateway.rest.pages import Page, PageQuery, Paging
from peerage_gateway.rest.route import (
    MAY_CREATE,
    PEER,
    SESSION,
    WORKSPACE,
    Api,
    found_or_created,
    new_router,
    no_content,
    or_empty,
    reply,
)
from peerage_gateway.stubs import Stubs

router = new_router("sessions")

Members = dict[PeerId, MemberConfiguration | None]


class SessionChanges(BaseModel):
    metadata: JsonObject | None = None
    configuration: Configuration | None = None


class NewSession(SessionChanges):
    id: Id
    peers: Members | None = None
    scopes: list[ScopeId] | None = None


@router.post(WORKSPACE + "/sessions", response_model=resources.Session, responses=MAY_CREATE)
async def get_or_create_session(api: Api, workspace_id: str, body: NewSession) -> Response:
    request = await _ensure_request(api, workspace_id, body.id, body)
    request.MergeFrom(pb.EnsureSessionRequest(members=_members(body.peers), scope_ids=body.scopes))
    ensured = await api.sessions.EnsureSession(request)
    return found_or_created(resources.session(ensured.session), ensured.created)


@router.post(WORKSPACE + "/sessions/list", response_model=Page[resources.Session])
async def list_sessions(
    api: Api, workspace_id: str, paging: Paging, body: Filtered | None = None
) -> Response:
    return await _list(api, workspace_id, "", paging, body)


@router.post(PEER + "/sessions", response_model=Page[resources.Session])
async def list_sessions_of_peer(
    api: Api, workspace_id: str, peer_id: str, paging: Paging, body: Filtered | None = None
) -> Response:
    """Sessions that the peer has left are listed too."""
    return await _list(api, workspace_id, peer_id, paging, body)


@router.put(SESSION, response_model=resources.Session)
async def update_session(
    api: Api, workspace_id: str, session_id: str, body: SessionChanges
) -> Response:
    """Metadata is replaced whole; configuration is merged by top-level key."""
    request = await _ensure_request(api, workspace_id, session_id, body)
    return reply(resources.session((await api.sessions.EnsureSession(request)).session))


@router.delete(SESSION, response_model=resources.Deletion, status_code=202)
async def delete_session(api: Api, workspace_id: str, session_id: str) -> Response:
    """Erases the session, its messages and all that was derived from them."""
    request = pb.DeleteSessionRequest(workspace_id=workspace_id, session_id=session_id)
    return reply(resources.deletion((await api.sessions.DeleteSession(request)).erasure), 202)


@router.post(SESSION + "/clone", response_model=resources.Session, status_code=201)
async def clone_session(
    api: Api,
    workspace_id: str,
    session_id: str,
    message_id: str = "",
    idempotency_key: IdempotencyKey = "",
) -> Response:
    """Copies the session up to and including `message_id`. Nothing is learned from the copy."""
    request = pb.CloneSessionRequest(
        workspace_id=workspace_id,
        session_id=session_id,
        through_message_id=message_id,
        request_id=idempotency_key,
    )
    return reply(resources.session((await api.sessions.CloneSession(request)).session), 201)


@router.post(SESSION + "/peers", response_model=resources.Session)
async def add_members(api: Api, workspace_id: str, session_id: str, body: Members) -> Response:
    """A current member keeps its settings."""
    request = pb.ChangeMembersRequest(
        workspace_id=workspace_id, session_id=session_id, join=_members(body)
    )
    return await _change(api, request)


@router.put(SESSION + "/peers", response_model=resources.Session)
async def set_members(api: Api, workspace_id: str, session_id: str, body: Members) -> Response:
    request = pb.ChangeMembersRequest(
        workspace_id=workspace_id, session_id=session_id, join=_members(body), replace=True
    )
    return await _change(api, request)


@router.delete(SESSION + "/peers", response_model=resources.Session)
async def remove_members(
    api: Api, workspace_id: str, session_id: str, body: Annotated[list[PeerId], Body()]
) -> Response:
    request = pb.ChangeMembersRequest(workspace_id=workspace_id, session_id=session_id, leave=body)
    return await _change(api, request)


@router.get(SESSION + "/peers", response_model=Page[resources.Peer])
async def list_members(api: Api, workspace_id: str, session_id: str, paging: Paging) -> Response:
    request = pb.ListMembersRequest(
        workspace_id=workspace_id, session_id=session_id, page=paging.request()
    )
    listed = await or_empty(api.sessions.ListMembers(request), pb.ListMembersResponse)
    return paging.reply((resources.peer(m.peer) for m in listed.members), listed.page.total)


@router.get(SESSION + "/peers/{peer_id}/config", response_model=MemberConfiguration)
async def get_member_configuration(
    api: Api, workspace_id: str, session_id: str, peer_id: PeerId
) -> Response:
    request = pb.GetMemberRequest(workspace_id=workspace_id, session_id=session_id, peer_id=peer_id)
    stored = (await api.sessions.GetMember(request)).member.configuration
    return reply(MemberConfiguration(**{field.name: value for field, value in stored.ListFields()}))


@router.put(SESSION + "/peers/{peer_id}/config", status_code=204)
async def set_member_configuration(
    api: Api, workspace_id: str, session_id: str, peer_id: PeerId, body: MemberConfiguration
) -> Response:
    """Changes the settings that are not null. A peer that is not a member joins."""
    await api.sessions.UpdateMember(
        pb.UpdateMemberRequest(
            workspace_id=workspace_id,
            session_id=session_id,
            peer_id=peer_id,
            configuration=body.proto(),
        )
    )
    return no_content()


async def _ensure_request(
    api: Stubs, workspace: str, session: str, given: SessionChanges
) -> pb.EnsureSessionRequest:
    stored = None
    if given.configuration and given.configuration.own_keys:
        request = pb.GetSessionRequest(workspace_id=workspace, session_id=session)
        found = await or_empty(api.sessions.GetSession(request), pb.GetSessionResponse)
        stored = found.session.configuration
    return pb.EnsureSessionRequest(
        workspace_id=workspace,
        session_id=session,
        metadata_json=json_text(given.metadata),
        configuration=given.configuration.proto(stored) if given.configuration else None,
        extra_changes_json=given.configuration.own_keys_json if given.configuration else None,
    )


async def _list(
    api: Stubs, workspace: str, peer: str, paging: PageQuery, body: Filtered | None
) -> Response:
    request = pb.ListSessionsRequest(
        workspace_id=workspace, peer_id=peer, filter_json=filter_in(body), page=paging.request()
    )
    listed = await or_empty(api.sessions.ListSessions(request), pb.ListSessionsResponse)
    return paging.reply(map(resources.session, listed.sessions), listed.page.total)


async def _change(api: Stubs, request: pb.ChangeMembersRequest) -> Response:
    return reply(resources.session((await api.sessions.ChangeMembers(request)).session))


def _members(given: Members | None) -> dict[str, configuration_pb2.MemberConfiguration]:
    check_size("peers", given or {}, MAX_JOINING)
    return {peer: (part or MemberConfiguration()).proto() for peer, part in (given or {}).items()}
