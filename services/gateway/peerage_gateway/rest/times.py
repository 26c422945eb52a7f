"""Converts callers' times to timestamps, finding the time zone of one that has no offset."""

from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, TypeVar
from zoneinfo import ZoneInfo

from google.protobuf.timestamp_pb2 import Timestamp
from pydantic import AfterValidator

from peerage.v1.peers_pb2 import GetPeerRequest
from peerage.v1.sessions_pb2 import GetMemberRequest, GetSessionRequest
from peerage.v1.workspaces_pb2 import GetWorkspaceRequest
from peerage_domain.errors import PeerageError
from peerage_gateway.stubs import Stubs

_T = TypeVar("_T")


def _in_range(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:
        raise ValueError("the year must be from 2 to 9998")
    return moment


Moment = Annotated[datetime, AfterValidator(_in_range)]


def offset_minutes(moment: datetime | None) -> int | None:
    """None for UTC too: clients convert to it, so it says nothing of where the author is."""
    offset = moment.utcoffset() if moment else None
    return offset // timedelta(minutes=1) if offset else None


def stamp(moment: datetime | None) -> Timestamp | None:
    if moment is None:
        return None
    stamped = Timestamp()
    stamped.FromDatetime(moment)
    return stamped


async def local_timestamp(
    api: Stubs, moment: datetime | None, workspace: str, *, peer: str = "", session: str = ""
) -> Timestamp | None:
    if moment and not moment.tzinfo:
        moment = moment.replace(tzinfo=await zone_of(api, workspace, peer=peer, session=session))
    return stamp(moment)


async def zone_of(api: Stubs, workspace: str, *, peer: str = "", session: str = "") -> tzinfo:
    """The peer's zone, else the session's, else the workspace's, else UTC."""
    name = (
        (peer and await _peer_zone(api, workspace, peer, session))
        or (session and await _session_zone(api, workspace, session))
        or await _workspace_zone(api, workspace)
    )
    return ZoneInfo(name) if name else UTC


async def _peer_zone(api: Stubs, workspace: str, peer: str, session: str) -> str:
    request = GetPeerRequest(workspace_id=workspace, peer_id=peer)
    if found := await _if_visible(api.peers.GetPeer(request)):
        return found.peer.configuration.time_zone
    if not session:
        return ""
    # A session's key sees a peer only as a member.
    as_member = GetMemberRequest(workspace_id=workspace, session_id=session, peer_id=peer)
    joined = await _if_visible(api.sessions.GetMember(as_member))
    return joined.member.peer.configuration.time_zone if joined else ""


async def _session_zone(api: Stubs, workspace: str, session: str) -> str:
    request = GetSessionRequest(workspace_id=workspace, session_id=session)
    found = await _if_visible(api.sessions.GetSession(request))
    return found.session.configuration.time_zone if found else ""


async def _workspace_zone(api: Stubs, workspace: str) -> str:
    request = GetWorkspaceRequest(workspace_id=workspace)
    found = await _if_visible(api.workspaces.GetWorkspace(request))
    return found.workspace.configuration.time_zone if found else ""


async def _if_visible(call: Awaitable[_T]) -> _T | None:
    try:
        return await call
    except PeerageError as error:
        if error.status not in ("NOT_FOUND", "PERMISSION_DENIED"):
            raise
        return None
