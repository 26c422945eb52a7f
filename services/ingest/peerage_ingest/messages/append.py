"""Stores a batch of messages, with the work that it makes due."""

from collections import defaultdict, deque
from collections.abc import Callable

import asyncpg

from peerage.v1 import messages_pb2 as pb
from peerage_domain.configuration import to_stored
from peerage_domain.errors import RequestIdReused, Unavailable
from peerage_domain.write_tokens import WriteToken
from peerage_ingest.messages.batch import Checked, Draft, check_batch, draft_batch
from peerage_ingest.messages.session_cache import SessionView, SessionViews, lock_view
from peerage_ingest.messages.tool_messages import require_finished_upgrade
from peerage_queue.kinds import WorkKind
from peerage_queue.store import session_request
from peerage_runtime.offload import offload_each
from peerage_store.database import transaction
from peerage_store.ledgers.request_ids import KeyedRequest
from peerage_store.reads.catalog import Reach
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.statements import Connection, Executor, Pool, Statements, array_text

SQL = Statements(__package__, "append")

WORK = [WorkKind.VERBATIM, WorkKind.INDEX_MESSAGES, WorkKind.EMBED_MESSAGES]
ATTEMPTS = 5


class StaleView(Exception):
    """The session's or the workspace's settings changed since they were read."""


class Appender:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher
        self._views = SessionViews()

    async def AddMessages(self, request: pb.AddMessagesRequest) -> pb.AddMessagesResponse:
        batch = await offload_each(request.ByteSize(), check_batch(request.messages))
        if any(message.tool for message in batch):
            await require_finished_upgrade(self._pool)
        response = await self._append_fresh(request, batch) or await self._append(request, batch)
        self._wake_dispatcher()
        return response

    async def _append_fresh(
        self, request: pb.AddMessagesRequest, batch: list[Checked]
    ) -> pb.AddMessagesResponse | None:
        """The usual write, in one statement: a known session, and nothing that may be a replay."""
        authors = {message.author for message in batch}
        view = self._views.cached(request.workspace_id, request.session_id, authors)
        if view is None or any(message.created_at for message in batch):
            return None
        drafts = await offload_each(request.ByteSize(), draft_batch(batch, view))
        keyed = KeyedRequest.of(view.workspace, request.request_id, request)
        try:
            last = await insert(self._pool, view, drafts, keyed, [d.public_id for d in drafts])
        except (StaleView, asyncpg.UniqueViolationError):
            return None
        response = pb.AddMessagesResponse(write_token=WriteToken(view.session, last).encode())
        _add_messages(response, request, drafts, first_position=last - len(drafts) + 1)
        return response

    async def _append(
        self, request: pb.AddMessagesRequest, batch: list[Checked]
    ) -> pb.AddMessagesResponse:
        authors = {message.author for message in batch}
        for _ in range(ATTEMPTS):
            try:
                async with transaction(self._pool) as tx:
                    view = await lock_view(tx, request.workspace_id, request.session_id, authors)
                    response = await _append_locked(tx, view, request, batch)
            except StaleView:
                continue
            except asyncpg.UniqueViolationError:  # The same request id, in another session.
                raise RequestIdReused from None
            self._views.remember(request.workspace_id, request.session_id, view)
            return response
        raise Unavailable("The workspace's settings keep changing; try again.")


async def _append_locked(
    tx: Connection, view: SessionView, request: pb.AddMessagesRequest, batch: list[Checked]
) -> pb.AddMessagesResponse:
    keyed = KeyedRequest.of(view.workspace, request.request_id, request)
    ids = await keyed.earlier_results(tx)
    fresh: list[Draft] = []
    if ids is None:
        drafts = await offload_each(request.ByteSize(), draft_batch(batch, view))
        ids, fresh = await _sort_out_replays(tx, view, drafts)
        if fresh:
            await insert(tx, view, fresh, keyed, ids)
    rows = await MessageView(Reach(view.workspace), session=view.session).by_public_ids(tx, ids)
    stored = {row["public_id"]: message_from(row, request.workspace_id) for row in rows}
    last = max((row["position"] for row in rows), default=0)
    return pb.AddMessagesResponse(
        messages=[stored[public_id] for public_id in ids if public_id in stored],
        write_token=WriteToken(view.session, last).encode(),
        replayed_count=len(stored) - len(fresh),
        forgotten_count=len(batch) - len(stored),
    )


async def _sort_out_replays(
    tx: Connection, view: SessionView, drafts: list[Draft]
) -> tuple[list[str], list[Draft]]:
    """The id that each message has or will have, less the forgotten ones, and those to store."""
    dated = [draft for draft in drafts if draft.given.created_at]
    if not dated:
        return [draft.public_id for draft in drafts], drafts
    stored: defaultdict[bytes, deque[str]] = defaultdict(deque)
    forgotten = set()
    for row in await SQL.known.rows(
        tx,
        workspace=view.workspace.key,
        session=view.session,
        times=[draft.created_at for draft in dated],
        fingerprints=[draft.fingerprint for draft in dated],
    ):
        if row["public_id"]:
            stored[row["fingerprint"]].append(row["public_id"])
        else:
            forgotten.add(row["fingerprint"])
    ids, fresh = [], []
    for draft in drafts:
        if stored[draft.fingerprint]:
            ids.append(stored[draft.fingerprint].popleft())
        elif draft.fingerprint not in forgotten:
            ids.append(draft.public_id)
            fresh.append(draft)
    return ids, fresh


async def insert(
    db: Executor, view: SessionView, drafts: list[Draft], keyed: KeyedRequest, results: list[str]
) -> int:
    """Returns the last position."""
    last: int | None = await SQL.append.value(
        db,
        workspace=view.workspace.key,
        workspace_revision=view.workspace_revision,
        session=view.session,
        session_revision=view.session_revision,
        count=len(drafts),
        witnesses=[member.peer for member in view.members.values()],
        public_ids=[draft.public_id for draft in drafts],
        authors=[draft.author for draft in drafts],
        contents=[draft.content for draft in drafts],
        token_counts=[draft.token_count for draft in drafts],
        metadata=[draft.given.metadata for draft in drafts],
        configurations=[draft.given.configuration for draft in drafts],
        times=[draft.created_at for draft in drafts],
        offsets=[draft.given.utc_offset_minutes for draft in drafts],
        audiences=[array_text(draft.audience) for draft in drafts],
        fingerprints=[draft.fingerprint for draft in drafts],
        tools=[to_stored(draft.given.tool) if draft.given.tool else None for draft in drafts],
        documents=[draft.given.from_document for draft in drafts],
        request_id=keyed.id,
        digest=keyed.digest,
        results=results,
        request_work=session_request(WORK, view.workspace.key, view.session),
    )
    if last is None:
        raise StaleView
    return last


def _add_messages(
    response: pb.AddMessagesResponse,
    request: pb.AddMessagesRequest,
    undated: list[Draft],
    first_position: int,
) -> None:
    shared = pb.Message(workspace_id=request.workspace_id, session_id=request.session_id)
    shared.created_at.FromDatetime(undated[0].created_at)
    for position, draft in enumerate(undated, start=first_position):
        response.messages.add(
            id=draft.public_id,
            peer_id=draft.given.author,
            content=draft.content,
            metadata_json=draft.given.metadata,
            utc_offset_minutes=draft.given.utc_offset_minutes,
            position=position,
            token_count=draft.token_count,
            tool=draft.given.tool,
            from_document=draft.given.from_document,
        ).MergeFrom(shared)
