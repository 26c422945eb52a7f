"""Validates a peer's role and display name."""

import unicodedata

from peerage.v1 import peers_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_domain.memory import Role
from peerage_domain.roles import MAX_DISPLAY_NAME_CHARS
from peerage_domain.validation import check_size

ROLE_TO_PROTO = {Role.PERSON: pb.PEER_ROLE_PERSON, Role.ASSISTANT: pb.PEER_ROLE_ASSISTANT}
_STORED = {pb.PEER_ROLE_UNSPECIFIED: ""} | {v: role.value for role, v in ROLE_TO_PROTO.items()}


def checked_role(field: str, role: pb.PeerRole.ValueType) -> str:
    """Returns the stored form, which is empty if the role is to be guessed from the id."""
    if role not in _STORED:
        raise InvalidArgument(f"{field} must be PEER_ROLE_PERSON or PEER_ROLE_ASSISTANT.")
    return _STORED[role]


def checked_display_name(field: str, name: str) -> str:
    check_size(field, name, MAX_DISPLAY_NAME_CHARS)
    if any(unicodedata.category(char) in ("Cc", "Zl", "Zp") for char in name):
        raise InvalidArgument(f"{field} must be one line, with no control character.")
    return name.strip()
