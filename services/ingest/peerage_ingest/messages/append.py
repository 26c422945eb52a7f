"""Stores a batch of messages, with the work that it makes due."""

from collections import defaultdict, deque
from collections.abc import Callable

import asyncpg

from peerage.v1 import messages_pb2 as pb
from peerage_domain.configuration import to_stored
from peerage_domain.errors import RequestIdReused, Unavailable
from peerage_domain.write_tokens import WriteToken
from peerage_ingest.messages.batch import MessageRow, ValidMessage, check_batch, prepare_batch
from peerage_ingest.messages.session_cache import SessionCache, SessionState, lock_session_state
from peerage_ingest.messages.tool_messages import require_finished_upgrade
from peerage_queue.kinds import WorkKind
from peerage_queue.store import session_request
from peerage_runtime.offload import offload_each
from peerage_store.database import transaction
from peerage_store.ledgers.request_ids import KeyedRequest
from peerage_store.reads.catalog import ReadBounds
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.statements import Connection, Executor, Pool, Statements, array_text

SQL = Statements(__package__, "append")

INDEXING = [WorkKind.INDEX_MESSAGES, WorkKind.EMBED_MESSAGES]
WORK = [WorkKind.VERBATIM, *INDEXING]
ATTEMPTS = 5


class StaleSession(Exception):
    """The session's or the workspace's settings changed since they were read."""


class Appender:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher
        self._sessions = SessionCache()

    async def AddMessages(self, request: pb.AddMessagesRequest) -> pb.AddMessagesResponse:
        batch = await offload_each(request.ByteSize(), check_batch(request.messages))
        if any(message.tool for message in batch):
            await require_finished_upgrade(self._pool)
        response = await self._append_cached(request, batch) or await self._append(request, batch)
        self._wake_dispatcher()
        return response

    async def _append_cached(
        self, request: pb.AddMessagesRequest, batch: list[ValidMessage]
    ) -> pb.AddMessagesResponse | None:
        """The fast path, in one statement: the session is cached and no message can be a replay."""
        authors = {message.author for message in batch}
        state = self._sessions.cached(request.workspace_id, request.session_id, authors)
        if state is None or any(message.created_at for message in batch):
            return None
        prepared = await offload_each(request.ByteSize(), prepare_batch(batch, state))
        keyed = KeyedRequest.of(state.workspace, request.request_id, request)
        try:
            last = await insert(self._pool, state, prepared, keyed, [d.public_id for d in prepared])
        except (StaleSession, asyncpg.UniqueViolationError):
            return None
        response = pb.AddMessagesResponse(write_token=WriteToken(state.session, last).encode())
        _add_messages(response, request, prepared, first_position=last - len(prepared) + 1)
        return response

    async def _append(
        self, request: pb.AddMessagesRequest, batch: list[ValidMessage]
    ) -> pb.AddMessagesResponse:
        authors = {message.author for message in batch}
        for _ in range(ATTEMPTS):
            try:
                async with transaction(self._pool) as tx:
                    state = await lock_session_state(
                        tx, request.workspace_id, request.session_id, authors
                    )
                    response = await _append_locked(tx, state, request, batch)
            except StaleSession:
                continue
            except asyncpg.UniqueViolationError:  # The same request id, in another session.
                raise RequestIdReused from None
            self._sessions.remember(request.workspace_id, request.session_id, state)
            return response
        raise Unavailable("The workspace's settings keep changing; try again.")


async def _append_locked(
    tx: Connection, state: SessionState, request: pb.AddMessagesRequest, batch: list[ValidMessage]
) -> pb.AddMessagesResponse:
    keyed = KeyedRequest.of(state.workspace, request.request_id, request)
    ids = await keyed.earlier_results(tx)
    fresh: list[MessageRow] = []
    if ids is None:
        prepared = await offload_each(request.ByteSize(), prepare_batch(batch, state))
        ids, fresh = await _separate_replays(tx, state, prepared)
        if fresh:
            await insert(tx, state, fresh, keyed, ids)
    rows = await MessageView(ReadBounds(state.workspace), session=state.session).by_public_ids(
        tx, ids
    )
    stored = {row["public_id"]: message_from(row, request.workspace_id) for row in rows}
    last = max((row["position"] for row in rows), default=0)
    return pb.AddMessagesResponse(
        messages=[stored[public_id] for public_id in ids if public_id in stored],
        write_token=WriteToken(state.session, last).encode(),
        replayed_count=len(stored) - len(fresh),
        forgotten_count=len(batch) - len(stored),
    )


async def _separate_replays(
    tx: Connection, state: SessionState, prepared: list[MessageRow]
) -> tuple[list[str], list[MessageRow]]:
    """Returns the id of each message that was not erased, and the messages that are new."""
    dated = [row for row in prepared if row.given.created_at]
    if not dated:
        return [row.public_id for row in prepared], prepared
    stored: defaultdict[bytes, deque[str]] = defaultdict(deque)
    forgotten = set()
    for known in await SQL.known_fingerprints.rows(
        tx,
        workspace=state.workspace.key,
        session=state.session,
        times=[row.created_at for row in dated],
        fingerprints=[row.fingerprint for row in dated],
    ):
        if known["public_id"]:
            stored[known["fingerprint"]].append(known["public_id"])
        else:
            forgotten.add(known["fingerprint"])
    ids, fresh = [], []
    for row in prepared:
        if stored[row.fingerprint]:
            ids.append(stored[row.fingerprint].popleft())
        elif row.fingerprint not in forgotten:
            ids.append(row.public_id)
            fresh.append(row)
    return ids, fresh


async def insert(
    db: Executor,
    state: SessionState,
    prepared: list[MessageRow],
    keyed: KeyedRequest,
    results: list[str],
) -> int:
    """Returns the last position."""
    last: int | None = await SQL.append.value(
        db,
        workspace=state.workspace.key,
        workspace_revision=state.workspace_revision,
        session=state.session,
        session_revision=state.session_revision,
        count=len(prepared),
        witnesses=[member.peer for member in state.members.values()],
        public_ids=[row.public_id for row in prepared],
        authors=[row.author for row in prepared],
        contents=[row.content for row in prepared],
        token_counts=[row.token_count for row in prepared],
        metadata=[row.given.metadata for row in prepared],
        configurations=[row.given.configuration for row in prepared],
        times=[row.created_at for row in prepared],
        offsets=[row.given.utc_offset_minutes for row in prepared],
        audiences=[array_text(row.audience) for row in prepared],
        fingerprints=[row.fingerprint for row in prepared],
        tools=[to_stored(row.given.tool) if row.given.tool else None for row in prepared],
        documents=[row.given.from_document for row in prepared],
        request_id=keyed.id,
        digest=keyed.digest,
        results=results,
        request_work=session_request(WORK, state.workspace.key, state.session),
    )
    if last is None:
        raise StaleSession
    return last


def _add_messages(
    response: pb.AddMessagesResponse,
    request: pb.AddMessagesRequest,
    undated: list[MessageRow],
    first_position: int,
) -> None:
    shared = pb.Message(workspace_id=request.workspace_id, session_id=request.session_id)
    shared.created_at.FromDatetime(undated[0].created_at)
    for position, row in enumerate(undated, start=first_position):
        response.messages.add(
            id=row.public_id,
            peer_id=row.given.author,
            content=row.content,
            metadata_json=row.given.metadata,
            utc_offset_minutes=row.given.utc_offset_minutes,
            position=position,
            token_count=row.token_count,
            tool=row.given.tool,
            from_document=row.given.from_document,
        ).MergeFrom(shared)
