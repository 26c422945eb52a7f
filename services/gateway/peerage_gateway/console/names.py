"""The names that the console shows for peers and sessions."""

import json
from collections.abc import Iterable

from peerage.v1.peers_pb2 import Peer
from peerage.v1.sessions_pb2 import Session

MAX_CHARS = 120


def peer_name(peer: Peer) -> str:
    return peer.display_name or _text_in(peer.metadata_json, "name") or peer.id


def session_title(session: Session) -> str:
    return _text_in(session.metadata_json, "title") or session.id


def names_of(peers: Iterable[Peer]) -> dict[str, str]:
    return {peer.id: peer_name(peer) for peer in peers}


def _text_in(metadata_json: str, key: str) -> str:
    # Numbers stay unread, since metadata may hold one that is too long for `int`.
    value = json.loads(metadata_json or "{}", parse_int=lambda _: None).get(key)
    return value.strip()[:MAX_CHARS] if isinstance(value, str) else ""
