"""Restores messages at their positions.

They are indexed, but nothing is derived from them again.
"""

import json
from typing import Any

from peerage.v1 import transfer_pb2 as pb
from peerage.v1.messages_pb2 import ToolActivity
from peerage_domain import configuration
from peerage_domain.errors import InvalidArgument
from peerage_domain.exports import MAX_TEXT_CHARS, Outcome, generated_id, required_moment
from peerage_domain.validation import restored_metadata
from peerage_ingest.configuration_checks import checked_for_message
from peerage_ingest.messages import tool_messages
from peerage_ingest.messages.append import INDEXING
from peerage_ingest.messages.batch import MAX_OFFSET_MINUTES, fingerprint
from peerage_queue.store import Subject, request_work, rewind
from peerage_runtime.offload import offload_each
from peerage_store.reads.catalog import ResolvedNames
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "restore")


async def restore_messages(
    tx: Connection, resolved: ResolvedNames, messages: list[pb.ExportedMessage]
) -> list[Outcome]:
    if any(message.HasField("tool") for message in messages):
        await tool_messages.require_finished_upgrade(tx)
    ends = _pairs(await SQL.lock_sessions.rows(tx, sessions=list(resolved.sessions.values())))
    for message in messages:
        if not 0 < message.position <= ends[resolved.session(message.session_id)]:
            raise InvalidArgument(f"Position {message.position} is outside the message's session.")
    outcomes = await _outcomes(tx, resolved, messages)
    pairs = zip(messages, outcomes, strict=True)
    if fresh := [message for message, outcome in pairs if outcome == pb.RESTORE_OUTCOME_RESTORED]:
        await _insert(tx, resolved, fresh)
    return outcomes


async def _outcomes(
    tx: Connection, resolved: ResolvedNames, messages: list[pb.ExportedMessage]
) -> list[Outcome]:
    # The message may have been stored or forgotten under any name that its author has had.
    names = _pairs(await SQL.names.rows(tx, peers=list(resolved.peers.values())))
    candidates = (
        {
            _fingerprint(resolved, m, name)
            for name in (m.sent_as, *names[resolved.peer(m.peer_id)])
            if name
        }
        for m in messages
    )
    fingerprints = await offload_each(_size_of(messages), candidates)
    forgotten = await SQL.still_forgotten.column(
        tx,
        workspace=resolved.workspace.key,
        fingerprints=[p for some in fingerprints for p in some],
    )
    rows = await SQL.messages_at.rows(tx, **_positions(resolved, messages))
    existing = {(session, position): stored for session, position, stored in rows}
    outcomes = []
    for message, own in zip(messages, fingerprints, strict=True):
        current = existing.get((resolved.session(message.session_id), message.position))
        if current in own:
            outcomes.append(pb.RESTORE_OUTCOME_ALREADY_THERE)
        elif own.intersection(forgotten):
            outcomes.append(pb.RESTORE_OUTCOME_FORGOTTEN)
        else:
            outcomes.append(
                pb.RESTORE_OUTCOME_DISPLACED if current else pb.RESTORE_OUTCOME_RESTORED
            )
    return outcomes


async def _insert(
    tx: Connection, resolved: ResolvedNames, messages: list[pb.ExportedMessage]
) -> None:
    workspace = resolved.workspace.key
    for session, position in await SQL.sessions_to_reindex.rows(
        tx, **_positions(resolved, messages)
    ):
        for kind in INDEXING:
            await rewind(tx, kind, [session], position - 1)
    written = (json.dumps(_row(resolved, message), ensure_ascii=False) for message in messages)
    rows = await offload_each(_size_of(messages), written)
    await SQL.messages.run(tx, workspace=workspace, rows=f"[{','.join(rows)}]")
    for copy in (message for message in messages if message.copied_from):
        await SQL.set_original.run(tx, workspace=workspace, copy=copy.id, original=copy.copied_from)
    for session in sorted({resolved.session(message.session_id) for message in messages}):
        await request_work(tx, INDEXING, Subject.of_session(workspace, session))


def _row(resolved: ResolvedNames, message: pb.ExportedMessage) -> dict[str, Any]:
    if abs(message.utc_offset_minutes) > MAX_OFFSET_MINUTES:
        raise InvalidArgument("utc_offset_minutes must be less than a day.")
    tool = _tool_of(message)
    return {
        "id": generated_id(message.id),
        "session": resolved.session(message.session_id),
        "position": message.position,
        "author": resolved.peer(message.peer_id),
        "content": message.content,
        "tokens": tool_messages.token_count(message.content, tool),
        "tool": configuration.to_stored(tool) if tool else None,
        "from_document": message.from_document,
        "metadata": restored_metadata(message.metadata_json),
        "configuration": checked_for_message(message.configuration),
        "time": required_moment(message, "created_at").isoformat(),
        "minutes": message.utc_offset_minutes if message.HasField("utc_offset_minutes") else None,
        "witnesses": sorted(set(map(resolved.peer, message.witnesses))),
        "audience": sorted(set(map(resolved.peer, message.audience))),
        "fingerprint": _fingerprint(resolved, message, message.sent_as or message.peer_id).hex(),
    }


def _fingerprint(resolved: ResolvedNames, message: pb.ExportedMessage, author: str) -> bytes:
    said_at = required_moment(message, "created_at")
    return fingerprint(
        resolved.workspace.hash_key, author, said_at, message.content, _tool_of(message)
    )


def _tool_of(message: pb.ExportedMessage) -> ToolActivity | None:
    if not message.HasField("tool"):
        return None
    # Masking may have made it longer than a new message can be.
    return tool_messages.checked("message.tool", message.tool, MAX_TEXT_CHARS)


def _size_of(messages: list[pb.ExportedMessage]) -> int:
    return sum(message.ByteSize() for message in messages)


def _positions(resolved: ResolvedNames, messages: list[pb.ExportedMessage]) -> dict[str, list[int]]:
    return {
        "sessions": [resolved.session(message.session_id) for message in messages],
        "positions": [message.position for message in messages],
    }


def _pairs(rows: list[Any]) -> dict[int, Any]:
    return {row[0]: row[1] for row in rows}
