"""Restores an export's workspace, peers, sessions and scopes. Existing records are unchanged."""

import hashlib
from collections.abc import Awaitable, Callable
from itertools import groupby
from typing import Any

from peerage.v1 import transfer_pb2 as pb
from peerage_domain import exports
from peerage_domain.errors import FailedPrecondition, InvalidArgument, NotFound
from peerage_domain.exports import Outcome, outcome_of, required_moment
from peerage_domain.validation import check_id, optional_moment, restored_metadata
from peerage_ingest.configuration_checks import checked_configuration, checked_for_peer
from peerage_ingest.exports.restore_messages import restore_messages
from peerage_ingest.peers.profile import checked_display_name, checked_role
from peerage_ingest.workspaces import ensure_workspace
from peerage_runtime.offload import offload
from peerage_store.exports import restoring
from peerage_store.reads.catalog import ResolvedNames, locate
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "restore")

KEY_BYTES = 32


class Restorer:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher

    async def RestoreRecords(self, request: pb.RestoreRecordsRequest) -> pb.RestoreRecordsResponse:
        size = request.ByteSize()
        entries = await offload(size, exports.checked_entries, request.entries, exports.RECORDS)
        await ensure_workspace(self._pool, request.workspace_id)
        outcomes = []
        async with restoring(self._pool, request.workspace_id) as (tx, workspace):
            for kind, run in groupby(entries, key=lambda entry: entry[0]):
                given = [content for _, content in run]
                names = await offload(size, exports.names_in, given)
                resolved = await locate(tx, workspace.name, **names)
                if kind == "message":
                    outcomes += await restore_messages(tx, resolved, given)
                else:
                    outcomes += [await _RESTORERS[kind](tx, resolved, one) for one in given]
        self._wake_dispatcher()
        return pb.RestoreRecordsResponse(outcomes=outcomes)

    async def CheckForgotten(self, request: pb.CheckForgottenRequest) -> pb.CheckForgottenResponse:
        if bool(request.peer_id) == bool(request.session_id):
            raise InvalidArgument("Give one of peer_id and session_id.")
        kind = "peer" if request.peer_id else "session"
        name = check_id(f"{kind}_id", request.peer_id or request.session_id)
        key = (await locate(self._pool, request.workspace_id)).workspace.key
        found = await SQL.id_was_forgotten.value(self._pool, workspace=key, kind=kind, name=name)
        return pb.CheckForgottenResponse(forgotten=found)


async def _workspace(
    tx: Connection, resolved: ResolvedNames, given: pb.ExportedWorkspace
) -> Outcome:
    if len(given.hash_key) not in (0, KEY_BYTES):
        raise InvalidArgument(f"hash_key must have {KEY_BYTES} bytes.")
    applied = await SQL.workspace.value(
        tx,
        **_common(resolved, given),
        configuration=checked_configuration(given.configuration),
        hash_key=given.hash_key or None,
    )
    return outcome_of(applied)


async def _forgotten(
    tx: Connection, resolved: ResolvedNames, given: pb.ExportedFingerprint
) -> Outcome:
    if len(given.fingerprint) != exports.DIGEST_BYTES:
        raise InvalidArgument(f"fingerprint must have {exports.DIGEST_BYTES} bytes.")
    if given.key_digest != hashlib.sha256(resolved.workspace.hash_key).digest():
        return pb.RESTORE_OUTCOME_UNSUPPORTED
    key = resolved.workspace.key
    return outcome_of(await SQL.forgotten.value(tx, workspace=key, fingerprint=given.fingerprint))


async def _peer(tx: Connection, resolved: ResolvedNames, given: pb.ExportedPeer) -> Outcome:
    if await _was_forgotten(tx, resolved, "peer", given):
        return pb.RESTORE_OUTCOME_FORGOTTEN
    made = await SQL.peer.value(
        tx,
        **_common(resolved, given),
        name=check_id("peer.id", given.id),
        configuration=checked_for_peer(given.configuration),
        aliases=[check_id("an alias", alias) for alias in given.aliases],
        role=checked_role("peer.role", given.role),
        display_name=checked_display_name("peer.display_name", given.display_name),
    )
    return outcome_of(made)


async def _session(tx: Connection, resolved: ResolvedNames, given: pb.ExportedSession) -> Outcome:
    if await _was_forgotten(tx, resolved, "session", given):
        return pb.RESTORE_OUTCOME_FORGOTTEN
    values = _common(resolved, given) | {
        "name": check_id("session.id", given.id),
        "configuration": checked_configuration(given.configuration),
        "last_position": given.last_position,
    }
    made = await SQL.new_session.value(tx, **values)
    if not (session := made or await SQL.same_session.value(tx, **values)):
        raise FailedPrecondition(
            f"The workspace has a different session named {given.id[:100]!r}; "
            "import into another workspace, or delete that session."
        )
    known = set(await SQL.members.column(tx, session=session))
    for stay in given.stays:
        if resolved.peer(stay.peer_id) not in known:
            await _add_membership(tx, session, resolved.peer(stay.peer_id), stay)
    return outcome_of(made)


async def _add_membership(tx: Connection, session: int, peer: int, stay: pb.ExportedStay) -> None:
    await SQL.membership.run(
        tx,
        session=session,
        peer=peer,
        observe_me=stay.observe_me if stay.HasField("observe_me") else None,
        observe_others=stay.observe_others if stay.HasField("observe_others") else None,
        joined_at=required_moment(stay, "joined_at"),
        left_at=optional_moment(stay, "left_at"),
    )


async def _scope(tx: Connection, resolved: ResolvedNames, given: pb.ExportedScope) -> Outcome:
    name = check_id("scope.id", given.id)
    return outcome_of(await SQL.scope.value(tx, **_common(resolved, given), name=name))


async def _scoped_session(
    tx: Connection, resolved: ResolvedNames, given: pb.ExportedScopedSession
) -> Outcome:
    scope = await SQL.scope_key.value(tx, workspace=resolved.workspace.key, name=given.scope_id)
    if scope is None:
        raise NotFound("scope", given.scope_id, "restore it first")
    session, added_at = resolved.session(given.session_id), required_moment(given, "added_at")
    made = await SQL.scoped_session.value(tx, scope=scope, session=session, added_at=added_at)
    return outcome_of(made)


async def _was_forgotten(tx: Connection, resolved: ResolvedNames, kind: str, given: Any) -> bool:
    return bool(
        await SQL.was_forgotten.value(tx, **_common(resolved, given), kind=kind, name=given.id)
    )


def _common(resolved: ResolvedNames, given: Any) -> dict[str, Any]:
    return {
        "workspace": resolved.workspace.key,
        "metadata": restored_metadata(given.metadata_json),
        "created_at": required_moment(given, "created_at"),
    }


_RESTORERS: dict[str, Callable[[Connection, ResolvedNames, Any], Awaitable[Outcome]]] = {
    "workspace": _workspace,
    "forgotten": _forgotten,
    "peer": _peer,
    "session": _session,
    "scope": _scope,
    "scoped_session": _scoped_session,
}
