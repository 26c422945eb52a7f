"""Works out the workspace, peer and conversation that a proxied request belongs to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_to_bytes

from peerage_domain.errors import InvalidArgument, PermissionDenied
from peerage_domain.roles import ASSISTANT_PEER
from peerage_domain.validation import check_id
from peerage_gateway.auth.tokens import Key
from peerage_runtime.rpc.server import Headers
from peerage_runtime.settings import Settings


@dataclass(frozen=True, slots=True)
class ChatIdentity:
    workspace: str
    peer: str
    display_name: str
    session: str
    conversation: str
    # The client is known to send each conversation whole, and to reuse no conversation's id.
    resends_history: bool
    project: str


def check_may_use_proxy(key: Key) -> None:
    if key.session:
        raise PermissionDenied(
            "A session's key cannot use the proxy; use a peer's or a workspace's."
        )


def identify(
    key: Key, headers: Headers, body: Mapping[str, Any], settings: Settings
) -> ChatIdentity:
    """Checks the key here too, because no RPC does for a UI's own request or in an outage."""
    workspace = _id(headers, "x-peerage-workspace") or key.workspace or settings.proxy_workspace
    peer = _named_peer(headers, body) or key.peer or settings.proxy_peer
    session = _id(headers, "x-peerage-session")
    if not peer:
        raise InvalidArgument(
            "The request names no user. Send the header X-Peerage-Peer or the field `user`, or "
            "turn on Open WebUI's ENABLE_FORWARD_USER_INFO_HEADERS. If only one person uses this "
            "server, set PEERAGE_PROXY_PEER."
        )
    if peer == ASSISTANT_PEER:
        raise InvalidArgument(f"The replies are filed under {peer!r}; name another peer.")
    if key.workspace not in ("", workspace):
        raise PermissionDenied(f"This key is only for the workspace {key.workspace!r}.")
    if key.peer not in ("", peer):
        raise PermissionDenied(f"This key is only for the peer {key.peer!r}, not for {peer!r}.")
    if key.peer and session:
        raise PermissionDenied("A peer's key cannot name a session; send X-Peerage-Conversation.")
    conversation = _id(headers, "x-peerage-conversation") or _id(headers, "x-openwebui-chat-id")
    return ChatIdentity(
        workspace,
        peer,
        display_name=_text(headers, "x-openwebui-user-name"),
        session=session,
        conversation="" if session else conversation,
        resends_history=conversation != "" and conversation == _id(headers, "x-openwebui-chat-id"),
        project=_text(headers, "x-peerage-project"),
    )


def _named_peer(headers: Headers, body: Mapping[str, Any]) -> str:
    """Headers come first: a chat UI sets those, but may pass on a body that its user wrote."""
    if named := _id(headers, "x-peerage-peer") or _id(headers, "x-openwebui-user-id"):
        return named
    if "x-openwebui-user-jwt" in headers:
        raise InvalidArgument(
            "Open WebUI sent its user as a signed token, which Peerage does not read. "
            "Give the connection the header X-Peerage-Peer: {{USER_ID}}."
        )
    for field in ("user", "safety_identifier"):
        if (given := body.get(field)) not in (None, ""):
            if not isinstance(given, str):
                raise InvalidArgument(f"`{field}` must be a string.")
            return check_id(field, given)
    return ""


def _id(headers: Headers, name: str) -> str:
    text = _text(headers, name)
    return text and check_id(name, text)


def _text(headers: Headers, name: str) -> str:
    try:
        return unquote_to_bytes(headers.get(name, "").encode("latin-1")).decode()
    except UnicodeDecodeError:
        raise InvalidArgument(f"The header {name} must be UTF-8, percent-encoded.") from None
