"""Decides what a key may do, from the method's `access` option and the request's fields.

Fields are checked by name, so a new method that uses the API's usual names is covered.
"""

import re
from functools import cache
from typing import Any

from peerage.v1.options_pb2 import ROLE_ADMIN, ROLE_ANY, Access
from peerage_domain.errors import PermissionDenied
from peerage_gateway.auth.tokens import Key
from peerage_runtime.rpc.methods import Method
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "policy")

# The fields that say whose view is read. With a peer's key they must name that peer.
_PERSPECTIVES = ("observer_id", "witness_id", "peer_id")
# A field with such a name is refused unless a rule below checks it, so new fields are safe.
_NAMES_A_SUBJECT = re.compile(r"(?:peer|observer|witness|session|scope|workspace)_ids?$|aliases$")
_CHECKED_FIELDS = frozenset({"workspace_id", "session_id", *_PERSPECTIVES})
_IDS = frozenset({"workspace_id", "peer_id", "session_id"})


class AccessPolicy:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def authorize(self, key: Key, method: Method, request: Any) -> None:
        """Refuses the call, or narrows `request` in place to what the key may see."""
        role = method.access.role
        if not (method.public and role):
            raise PermissionDenied(f"{method.name} is not open to callers.")
        if key.is_admin:
            return
        workspace = getattr(request, "workspace_id", None)
        if role == ROLE_ADMIN or (workspace is None and role != ROLE_ANY):
            raise PermissionDenied(f"{method.name} needs an admin key.")
        inner = {part.workspace_id for part in _inner_requests(request)} - {""}
        if {workspace, *inner} - {None, key.workspace}:
            raise PermissionDenied(f"This key is only for the workspace {key.workspace!r}.")
        if key.is_narrow:
            await self._confine_narrow(key, method, request)

    async def _confine_narrow(self, key: Key, method: Method, request: Any) -> None:
        if method.access.role == ROLE_ANY:
            # Treat it as a read of an existing workspace, which is all that the SDKs need.
            for field in _set_fields(request) - {"workspace_id"}:
                request.ClearField(field)
        elif not await self._only_fetches(key, method, request):
            for part in (request, *_inner_requests(request)):
                _refuse_unchecked_fields(method, part)
            if key.session:
                await self._confine_to_session(key, method, request)
            if key.peer:
                await self._confine_to_peer(key, method, request)

    async def _only_fetches(self, key: Key, method: Method, request: Any) -> bool:
        """SDKs read a peer or a session by a get-or-create that sets nothing."""
        if method.name == "EnsurePeer" and _set_fields(request) <= _IDS:
            return bool(key.peer) and request.peer_id == key.peer
        if method.name == "EnsureSession" and _set_fields(request) <= _IDS:
            if key.session:
                return bool(request.session_id == key.session)
            return await self._is_member(key, request.session_id)
        return False

    async def _confine_to_session(self, key: Key, method: Method, request: Any) -> None:
        field = method.access.session_field
        if not field or getattr(request, field) != key.session:
            raise _out_of_scope(method, f"the session {key.session!r}")
        for part in (request, *_inner_requests(request)):
            if not _keep_within(part, key.session):
                raise _out_of_scope(method, f"the session {key.session!r}")
        if method.name == "DeleteMessage" and await SQL.is_copy.value(
            self._pool, message=request.message_id, session=key.session
        ):
            raise PermissionDenied(
                "Erasing a cloned message erases the original too, which needs a workspace key."
            )

    async def _confine_to_peer(self, key: Key, method: Method, request: Any) -> None:
        session = getattr(request, method.access.session_field or "session_id", "")
        if not _is_open_to_peer(method.access, request, key.peer, session):
            raise _out_of_scope(method, f"the peer {key.peer!r}")
        parts = (request, *_inner_requests(request))
        for part in parts:
            _read_as(part, key.peer)
        for named in {session, *(getattr(part, "session_id", "") for part in parts)} - {""}:
            if not await self._is_member(key, named):
                raise PermissionDenied(f"The peer {key.peer!r} is not a member of that session.")

    async def _is_member(self, key: Key, session: str) -> bool:
        names = {"workspace": key.workspace, "peer": key.peer, "session": session}
        return bool(await SQL.is_member.value(self._pool, **names))


def redact_members(key: Key, reply: Any) -> None:
    """Hides other members' metadata and settings from a peer's or a session's key."""
    if not key.is_narrow:
        return
    members = [reply.member] if hasattr(reply, "member") else getattr(reply, "members", ())
    for member in members:
        if member.peer.id != key.peer:
            for field in _set_fields(member.peer) - {"id", "workspace_id", "created_at"}:
                member.peer.ClearField(field)
            member.peer.metadata_json = "{}"
            if key.peer:
                member.ClearField("configuration")


def _inner_requests(request: Any) -> list[Any]:
    """Whole requests that this one carries, as StartChat does a ChatRequest."""
    names = _inner_request_fields(request.DESCRIPTOR)
    return [getattr(request, name) for name in names if request.HasField(name)]


@cache
def _inner_request_fields(descriptor: Any) -> list[str]:
    single = (field for field in descriptor.fields if field.message_type and not field.is_repeated)
    return [field.name for field in single if "workspace_id" in field.message_type.fields_by_name]


def _read_as(request: Any, peer: str) -> None:
    for field in _PERSPECTIVES:
        if hasattr(request, field):
            if getattr(request, field) not in ("", peer):
                raise PermissionDenied(f"With this key, {field} can only be {peer!r}.")
            setattr(request, field, peer)


def _keep_within(request: Any, session: str) -> bool:
    """A peer's memory spans sessions; a session key sees the part learned in its own."""
    named = {getattr(request, "session_id", "")}
    if hasattr(request, "limits"):
        if not request.limits.HasField("sessions"):
            request.limits.sessions.session_ids.append(session)
        named.update(request.limits.sessions.session_ids)
    return named <= {"", session}


def _is_open_to_peer(access: Access, request: Any, peer: str, session: str) -> bool:
    named = access.peer_field and getattr(request, access.peer_field)
    if access.peer_field == "observer_id" and not named:  # It defaults to the observed peer.
        named = getattr(request, "observed_id", "")
    return bool(named == peer or (access.session_members and session))


def _refuse_unchecked_fields(method: Method, request: Any) -> None:
    given = (
        _set_fields(request)
        - _CHECKED_FIELDS
        - {method.access.peer_field, method.access.session_field}
    )
    for nested in given & {"limits", "configuration"}:
        given |= _set_fields(getattr(request, nested))
    for field in sorted(given):
        if _NAMES_A_SUBJECT.search(field):
            raise PermissionDenied(f"{field} needs a key for the whole workspace.")


def _set_fields(message: Any) -> set[str]:
    return {field.name for field, _ in message.ListFields()}


def _out_of_scope(method: Method, subject: str) -> PermissionDenied:
    return PermissionDenied(
        f"This key is only for {subject}, and this call of {method.name} reaches further."
    )
