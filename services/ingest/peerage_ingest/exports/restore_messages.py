"""Restores messages in their places. They are indexed anew, but not read again."""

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
from peerage_ingest.messages.batch import MAX_OFFSET_MINUTES, fingerprint
from peerage_queue.kinds import WorkKind
from peerage_queue.store import Subject, request_work, rewind
from peerage_runtime.offload import offload_each
from peerage_store.reads.catalog import Place
from peerage_store.statements import Connection, Statements

SQL = Statements(__package__, "restore")

INDEXING = [WorkKind.INDEX_MESSAGES, WorkKind.EMBED_MESSAGES]


async def restore_messages(
    tx: Connection, place: Place, messages: list[pb.ExportedMessage]
) -> list[Outcome]:
    if any(message.HasField("tool") for message in messages):
        await tool_messages.require_finished_upgrade(tx)
    ends = _pairs(await SQL.lock_sessions.rows(tx, sessions=list(place.sessions.values())))
    for message in messages:
        if not 0 < message.position <= ends[place.session(message.session_id)]:
            raise InvalidArgument(f"Position {message.position} is outside the message's session.")
    outcomes = await _sort_out(tx, place, messages)
    pairs = zip(messages, outcomes, strict=True)
    if fresh := [message for message, outcome in pairs if outcome == pb.RESTORE_OUTCOME_RESTORED]:
        await _insert(tx, place, fresh)
    return outcomes


async def _sort_out(
    tx: Connection, place: Place, messages: list[pb.ExportedMessage]
) -> list[Outcome]:
    # The message may have been stored or forgotten under any name that its author has had.
    names = _pairs(await SQL.names.rows(tx, peers=list(place.peers.values())))
    each_ones = (
        {
            _fingerprint(place, m, name)
            for name in (m.sent_as, *names[place.peer(m.peer_id)])
            if name
        }
        for m in messages
    )
    prints = await offload_each(_size_of(messages), each_ones)
    forgotten = await SQL.still_forgotten.column(
        tx, workspace=place.workspace.key, fingerprints=[p for some in prints for p in some]
    )
    rows = await SQL.occupants.rows(tx, **_places(place, messages))
    occupants = {(session, position): stored for session, position, stored in rows}
    outcomes = []
    for message, own in zip(messages, prints, strict=True):
        occupant = occupants.get((place.session(message.session_id), message.position))
        if occupant in own:
            outcomes.append(pb.RESTORE_OUTCOME_ALREADY_THERE)
        elif own.intersection(forgotten):
            outcomes.append(pb.RESTORE_OUTCOME_FORGOTTEN)
        else:
            outcomes.append(
                pb.RESTORE_OUTCOME_DISPLACED if occupant else pb.RESTORE_OUTCOME_RESTORED
            )
    return outcomes


async def _insert(tx: Connection, place: Place, messages: list[pb.ExportedMessage]) -> None:
    workspace = place.workspace.key
    for session, position in await SQL.rejoined_sessions.rows(tx, **_places(place, messages)):
        for kind in INDEXING:
            await rewind(tx, kind, [session], position - 1)
    written = (json.dumps(_row(place, message), ensure_ascii=False) for message in messages)
    rows = await offload_each(_size_of(messages), written)
    await SQL.messages.run(tx, workspace=workspace, rows=f"[{','.join(rows)}]")
    for copy in (message for message in messages if message.copied_from):
        await SQL.lineage.run(tx, workspace=workspace, copy=copy.id, original=copy.copied_from)
    for session in sorted({place.session(message.session_id) for message in messages}):
        await request_work(tx, INDEXING, Subject.of_session(workspace, session))


def _row(place: Place, message: pb.ExportedMessage) -> dict[str, Any]:
    if abs(message.utc_offset_minutes) > MAX_OFFSET_MINUTES:
        raise InvalidArgument("utc_offset_minutes must be less than a day.")
    tool = _tool_of(message)
    return {
        "id": generated_id(message.id),
        "session": place.session(message.session_id),
        "position": message.position,
        "author": place.peer(message.peer_id),
        "content": message.content,
        "tokens": tool_messages.token_count(message.content, tool),
        "tool": configuration.to_stored(tool) if tool else None,
        "from_document": message.from_document,
        "metadata": restored_metadata(message.metadata_json),
        "configuration": checked_for_message(message.configuration),
        "time": required_moment(message, "created_at").isoformat(),
        "minutes": message.utc_offset_minutes if message.HasField("utc_offset_minutes") else None,
        "witnesses": sorted(set(map(place.peer, message.witnesses))),
        "audience": sorted(set(map(place.peer, message.audience))),
        "fingerprint": _fingerprint(place, message, message.sent_as or message.peer_id).hex(),
    }


def _fingerprint(place: Place, message: pb.ExportedMessage, author: str) -> bytes:
    said_at = required_moment(message, "created_at")
    return fingerprint(
        place.workspace.hash_key, author, said_at, message.content, _tool_of(message)
    )


def _tool_of(message: pb.ExportedMessage) -> ToolActivity | None:
    if not message.HasField("tool"):
        return None
    # Masking may have made it longer than a new message can be.
    return tool_messages.checked("message.tool", message.tool, MAX_TEXT_CHARS)


def _size_of(messages: list[pb.ExportedMessage]) -> int:
    return sum(message.ByteSize() for message in messages)


def _places(place: Place, messages: list[pb.ExportedMessage]) -> dict[str, list[int]]:
    return {
        "sessions": [place.session(message.session_id) for message in messages],
        "positions": [message.position for message in messages],
    }


def _pairs(rows: list[Any]) -> dict[int, Any]:
    return {row[0]: row[1] for row in rows}
