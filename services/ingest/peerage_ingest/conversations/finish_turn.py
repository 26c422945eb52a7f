"""Stores the replies to a turn once, and retires those of an earlier attempt."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from peerage.v1 import conversations_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_domain.roles import ASSISTANT_PEER
from peerage_domain.validation import check_id, check_size, optional_moment
from peerage_ingest.conversations.turns import (
    FOUND_PREFIX,
    KNOWN_PREFIX,
    SQL,
    TextNumbers,
    Turn,
    keys_of,
    load_threads,
    lock_peer,
    message_texts,
    reply_metadata,
)
from peerage_ingest.messages import tool_messages
from peerage_ingest.messages.batch import ValidMessage, prepare_batch
from peerage_ingest.messages.revisions import Revision, RevisionRunner
from peerage_runtime.offload import offload_each
from peerage_store.reads.catalog import locate
from peerage_store.statements import Row

MAX_REPLIES = 1000

# A reply may repeat its briefing, which must not be learned a second time.
_NO_REASONING = '{"reasoning": {"enabled": false}}'

# Identifies a reply: by its text's number, its first call's id, or its result's call id.
_Identity = tuple[int | None, str | None, str | None]


class FinishTurnServicer:
    def __init__(self, revisions: RevisionRunner) -> None:
        self._revisions = revisions

    async def FinishTurn(self, request: pb.FinishTurnRequest) -> pb.FinishTurnResponse:
        check_id("peer_id", request.peer_id)
        check_size("replies", request.replies, MAX_REPLIES, least=1)
        if (began_at := optional_moment(request, "began_at")) is None:
            raise InvalidArgument("began_at is required; send the one that BeginTurn returned.")
        replies = await offload_each(request.ByteSize(), _checked(request))
        return await self._revisions.run(partial(_finish, request, replies, began_at))


def _checked(request: pb.FinishTurnRequest) -> Iterator[ValidMessage]:
    for at, reply in enumerate(request.replies):
        if reply.HasField("tool"):
            tool = tool_messages.checked(f"replies[{at}].tool", reply.tool)
            yield ValidMessage(ASSISTANT_PEER, "", "{}", _NO_REASONING, tool=tool)
        for piece in filter(None, message_texts(f"replies[{at}].text", reply.text)):
            yield ValidMessage(ASSISTANT_PEER, piece, "{}", _NO_REASONING)


async def _finish(
    request: pb.FinishTurnRequest,
    replies: list[ValidMessage],
    began_at: datetime,
    revision: Revision,
) -> pb.FinishTurnResponse:
    tx, size = revision.tx, request.ByteSize()
    if any(reply.tool for reply in replies):
        await tool_messages.require_finished_upgrade(tx)
    resolved = await locate(tx, request.workspace_id, peers=[request.peer_id])
    await lock_peer(tx, request.workspace_id, request.peer_id)
    peer = resolved.peer(request.peer_id)
    found = await SQL.turn.row(tx, peer=peer, message=request.message_id)
    if not (found and found["turn"] and _may_write_to(found["session_name"], request)):
        return pb.FinishTurnResponse()
    state = await revision.lock(request.workspace_id, found["session_name"], [ASSISTANT_PEER])
    texts = TextNumbers(masking=state.configuration().mask_secrets)
    identities = await offload_each(size, (_identity(reply, texts) for reply in replies))
    turns = (await load_threads(tx, state.session, peer, texts)).get(found["thread"], {})
    turn = turns.get(found["turn"])
    if turn is None or turn.attempted_at > began_at:  # A later attempt has been stored.
        return pb.FinishTurnResponse()
    fresh, outdated = _compare(turn, began_at, list(zip(identities, replies, strict=True)))
    prepared = await offload_each(size, prepare_batch(fresh, state))
    forgotten = await revision.erased_texts([state.session], [row.content for row in prepared])
    if not (prepared := [row for row in prepared if row.content not in forgotten]):
        return pb.FinishTurnResponse()
    later = (t for number, t in turns.items() if number > found["turn"] and t.said_at < began_at)
    # What follows a shared turn may be another conversation's.
    erasure = await revision.apply(
        state, prepared, outdated + ([] if turn.shared else keys_of(later))
    )
    return pb.FinishTurnResponse(added_count=len(prepared), erasure_id=erasure)


def _may_write_to(session: str, request: pb.FinishTurnRequest) -> bool:
    """A peer's key cannot name a session, so it may write only to generated ones."""
    return session == request.named_session_id or session.startswith((FOUND_PREFIX, KNOWN_PREFIX))


def _compare(
    turn: Turn, began_at: datetime, given: list[tuple[_Identity, ValidMessage]]
) -> tuple[list[ValidMessage], list[int]]:
    """The replies to store, and the keys of the stored ones that are not among those given."""
    unclaimed: dict[_Identity, list[int]] = {}
    for row in turn.replies if turn.attempted_at == began_at else ():
        unclaimed.setdefault(_stored_identity(row), []).append(row["id"])
    fresh, kept, mark = [], set[int](), reply_metadata(turn)
    for identity, reply in given:
        if same := unclaimed.get(identity):
            kept.add(same.pop(0))
        else:
            fresh.append(reply._replace(metadata=mark))
    if fresh and not kept:
        fresh[0] = fresh[0]._replace(created_at=began_at)
    return fresh, [row["id"] for row in turn.replies if row["id"] not in kept]


def _identity(reply: ValidMessage, texts: TextNumbers) -> _Identity:
    """Identifies a reply. Arguments are left out, as a client may reformat them when resending."""
    if reply.tool is None:
        return texts.number(reply.content), None, None
    calls = reply.tool.calls
    return (None, calls[0].id, None) if calls else (None, None, reply.tool.result.call_id)


def _stored_identity(row: Row) -> _Identity:
    is_tool = row["call_id"] or row["result_id"]
    return None if is_tool else row["text"], row["call_id"], row["result_id"]
