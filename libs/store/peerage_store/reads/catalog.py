"""Resolves the workspace, session, peer and scope names in a request to database keys."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from peerage.v1.configuration_pb2 import Configuration
from peerage.v1.limits_pb2 import RecallLimits
from peerage_domain.configuration import effective
from peerage_domain.errors import NotFound
from peerage_domain.validation import check_id, check_size, optional_moment
from peerage_store.statements import Executor, Row, Statements

SQL = Statements(__package__, "catalog")

MAX_ALLOWED_SESSIONS = 1000
MAX_SCOPES = 100
_CREATE_FIRST = "check the id, or create it first"


@dataclass(frozen=True, slots=True)
class Workspace:
    key: int
    name: str
    stored_configuration: str
    erasure_epoch: int
    # An erasure is under way, so reads must hide the rows that it has yet to delete.
    erasing: bool
    hash_key: bytes

    @classmethod
    def from_row(cls, row: Row) -> "Workspace":
        return cls(
            row["id"],
            row["name"],
            row["configuration"],
            row["erasure_epoch"],
            row["erasing"],
            row["hash_key"],
        )

    @property
    def configuration(self) -> Configuration:
        return effective(self.stored_configuration)


@dataclass(frozen=True, slots=True)
class ResolvedNames:
    """A workspace, with those of the named sessions and peers that exist in it."""

    workspace: Workspace
    sessions: dict[str, int]
    peers: dict[str, int]
    session_configurations: dict[str, str]

    def session(self, name: str) -> int:
        if check_id("session_id", name) not in self.sessions:
            raise NotFound("session", name, _CREATE_FIRST)
        return self.sessions[name]

    def peer(self, name: str) -> int:
        if check_id("peer_id", name) not in self.peers:
            raise NotFound("peer", name, _CREATE_FIRST)
        return self.peers[name]

    def session_if_named(self, name: str) -> int | None:
        return self.session(name) if name else None

    def peer_if_named(self, name: str) -> int | None:
        return self.peer(name) if name else None

    def configuration(self, session: str = "") -> Configuration:
        own = self.session_configurations.get(session, "{}")
        return effective(self.workspace.stored_configuration, own)


@dataclass(frozen=True, slots=True)
class ReadBounds:
    """The sessions and the time that a read is limited to. None means no limit."""

    workspace: Workspace
    sessions: list[int] | None = None
    as_of: datetime | None = None


async def locate(
    db: Executor, workspace: str, *, sessions: Iterable[str] = (), peers: Iterable[str] = ()
) -> ResolvedNames:
    row = await SQL.locate.row(
        db,
        workspace=check_id("workspace_id", workspace),
        sessions=[check_id("session_id", name) for name in sessions if name],
        peers=[check_id("peer_id", name) for name in peers if name],
    )
    if row is None:
        raise NotFound("workspace", workspace, _CREATE_FIRST)
    return ResolvedNames(
        Workspace.from_row(row),
        sessions={name: key for name, key, _ in row["sessions"]},
        peers=dict(row["peers"]),
        session_configurations={name: stored for name, _, stored in row["sessions"]},
    )


async def workspace_by_key(db: Executor, key: int) -> Workspace | None:
    row = await SQL.workspace_by_key.row(db, workspace=key)
    return Workspace.from_row(row) if row else None


async def read_bounds(db: Executor, workspace: Workspace, limits: RecallLimits) -> ReadBounds:
    allowed: set[int] | None = None
    if limits.HasField("sessions"):
        names = list(limits.sessions.session_ids)
        check_size("the session allowlist", names, MAX_ALLOWED_SESSIONS)
        allowed = set((await locate(db, workspace.name, sessions=names)).sessions.values())
    if limits.scope_ids:
        scoped = await _sessions_in_scopes(db, workspace, list(limits.scope_ids))
        allowed = scoped if allowed is None else allowed & scoped
    sessions = None if allowed is None else sorted(allowed)
    return ReadBounds(workspace, sessions, optional_moment(limits, "as_of"))


async def _sessions_in_scopes(db: Executor, workspace: Workspace, names: list[str]) -> set[int]:
    check_size("scope_ids", names, MAX_SCOPES)
    rows = await SQL.scope_sessions.rows(db, workspace=workspace.key, scopes=names)
    if unknown := set(names) - {row["name"] for row in rows}:
        raise NotFound("scope", min(unknown), _CREATE_FIRST)
    return {session for row in rows for session in row["sessions"]}
