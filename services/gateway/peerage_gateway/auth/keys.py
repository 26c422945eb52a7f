"""Issues, lists and revokes keys."""

from contextvars import ContextVar
from datetime import UTC, datetime

from peerage.v1 import keys_pb2 as pb
from peerage.v1.peers_pb2 import EnsurePeerRequest
from peerage.v1.peers_pb2_grpc import PeerServiceStub
from peerage.v1.sessions_pb2 import EnsureSessionRequest
from peerage.v1.sessions_pb2_grpc import SessionServiceStub
from peerage.v1.workspaces_pb2 import EnsureWorkspaceRequest
from peerage.v1.workspaces_pb2_grpc import WorkspaceServiceStub
from peerage_domain.errors import FailedPrecondition, InvalidArgument, NotFound, Unauthenticated
from peerage_domain.validation import check_id, check_size, clean_text, new_id, optional_moment
from peerage_gateway.auth.keyring import Keyring
from peerage_gateway.auth.tokens import Key
from peerage_runtime.rpc.client import RpcCaller, channel_to
from peerage_store.pages import page_of
from peerage_store.reads.catalog import locate
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "keys")

MAX_LABEL_CHARS = 200

calling_key: ContextVar[Key] = ContextVar("calling_key")


class Keys:
    def __init__(self, pool: Pool, services: RpcCaller, keyring: Keyring) -> None:
        self._pool = pool
        self._services = channel_to(services)
        self._keyring = keyring

    async def CreateKey(self, request: pb.CreateKeyRequest) -> pb.CreateKeyResponse:
        self._require_auth()
        key = _requested_key(request)
        await SQL.insert.run(
            self._pool,
            id=key.id,
            label=clean_text(request.label),
            expires_at=key.expires_at,
            **await self._ensure_subjects(key),
        )
        return pb.CreateKeyResponse(
            key=await self._issued(key.id), token=self._keyring.token_for(key)
        )

    async def ListKeys(self, request: pb.ListKeysRequest) -> pb.ListKeysResponse:
        name = request.workspace_id
        workspace = (await locate(self._pool, name)).workspace.key if name else None
        listing = SQL.listing.clause(workspace=workspace, include_ended=request.include_ended)
        rows, page = await page_of(self._pool, listing, request.page)
        return pb.ListKeysResponse(keys=map(_from_row, rows), page=page)

    async def RevokeKey(self, request: pb.RevokeKeyRequest) -> pb.RevokeKeyResponse:
        self._require_auth()
        try:
            key = self._keyring.key_in(request.token) if request.token else None
        except Unauthenticated as problem:
            raise InvalidArgument(f"token cannot be revoked. {problem}") from None
        if key and not key.issued:
            revoked = _from_claims(key)
            revoked.revoked_at.FromDatetime(await SQL.revoke_token.value(self._pool, id=key.id))
        else:
            key_id = key.id if key else check_id("key_id", request.key_id)
            await SQL.revoke.run(self._pool, id=key_id)
            revoked = await self._issued(key_id)
        self._keyring.clear_cache(revoked.workspace_id)
        return pb.RevokeKeyResponse(key=revoked)

    async def GetCaller(self, _: pb.GetCallerRequest) -> pb.GetCallerResponse:
        key = _from_claims(calling_key.get())
        return pb.GetCallerResponse(auth_enabled=self._keyring.enabled, key=key)

    def _require_auth(self) -> None:
        if not self._keyring.enabled:
            raise FailedPrecondition(
                "Authentication is off, so there are no keys; set PEERAGE_AUTH_SECRET."
            )

    async def _issued(self, key_id: str) -> pb.Key:
        if row := await SQL.get.row(self._pool, id=key_id):
            return _from_row(row)
        raise NotFound("key", key_id, "check the id, or revoke it by its token")

    async def _ensure_subjects(self, key: Key) -> dict[str, int | None]:
        """Creates what the key names.

        A key refers to rows, so a later namesake is out of its reach.
        """
        if key.is_admin:
            return {"workspace": None, "peer": None, "session": None}
        await WorkspaceServiceStub(self._services).EnsureWorkspace(
            EnsureWorkspaceRequest(workspace_id=key.workspace)
        )
        if key.peer:
            await PeerServiceStub(self._services).EnsurePeer(
                EnsurePeerRequest(workspace_id=key.workspace, peer_id=key.peer)
            )
        if key.session:
            await SessionServiceStub(self._services).EnsureSession(
                EnsureSessionRequest(workspace_id=key.workspace, session_id=key.session)
            )
        resolved = await locate(self._pool, key.workspace, sessions=[key.session], peers=[key.peer])
        return {
            "workspace": resolved.workspace.key,
            "peer": resolved.peer_if_named(key.peer),
            "session": resolved.session_if_named(key.session),
        }


def _requested_key(request: pb.CreateKeyRequest) -> Key:
    named = {f: v for f in ("workspace_id", "peer_id", "session_id") if (v := getattr(request, f))}
    if request.admin and named:
        raise InvalidArgument(f"An admin key reaches everything; leave out {min(named)}.")
    if not (request.admin or request.workspace_id):
        raise InvalidArgument("workspace_id is required, unless you ask for an admin key.")
    for field, name in named.items():
        check_id(field, name)
    check_size("label", request.label, MAX_LABEL_CHARS)
    expires_at = optional_moment(request, "expires_at")
    if expires_at and expires_at <= datetime.now(UTC):
        raise InvalidArgument("expires_at is in the past; the key would never work.")
    return Key(
        new_id(), request.workspace_id, request.peer_id, request.session_id, expires_at, issued=True
    )


def _from_claims(key: Key) -> pb.Key:
    return pb.Key(
        id=key.id,
        admin=key.is_admin,
        workspace_id=key.workspace,
        peer_id=key.peer,
        session_id=key.session,
        expires_at=key.expires_at,  # type: ignore[arg-type]
    )


def _from_row(row: Row) -> pb.Key:
    return pb.Key(
        id=row["public_id"],
        admin=row["workspace_id"] is None,
        workspace_id=row["workspace_name"],
        peer_id=row["peer_name"],
        session_id=row["session_name"],
        label=row["label"],
        created_at=row["created_at"],
        expires_at=row["expires_at"],
        revoked_at=row["revoked_at"],
    )
