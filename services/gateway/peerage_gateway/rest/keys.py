"""The route that issues a key."""

from fastapi import HTTPException, Response
from typing_extensions import TypedDict

from peerage.v1 import keys_pb2 as pb
from peerage_domain.errors import PeerageError
from peerage_gateway.rest.route import Api, new_router, reply
from peerage_gateway.rest.times import Moment, stamp

router = new_router("keys")


class Key(TypedDict):
    key: str
    id: str


@router.post("/v3/keys", response_model=Key)
async def create_key(
    api: Api,
    workspace_id: str = "",
    peer_id: str = "",
    session_id: str = "",
    expires_at: Moment | None = None,
) -> Response:
    """Needs an admin key and `workspace_id`. Refused with 405 while authentication is off."""
    request = pb.CreateKeyRequest(
        workspace_id=workspace_id,
        peer_id=peer_id,
        session_id=session_id,
        expires_at=stamp(expires_at),
    )
    try:
        created = await api.keys.CreateKey(request)
    except PeerageError as error:
        if error.status == "FAILED_PRECONDITION":
            raise HTTPException(405, str(error)) from None
        raise
    return reply(Key(key=created.token, id=created.key.id))
