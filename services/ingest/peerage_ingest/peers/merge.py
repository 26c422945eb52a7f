"""Merges two peers. The records move here, and the deriver then moves the beliefs."""

import asyncio
import time
from collections.abc import Callable

from peerage.v1 import peers_pb2 as pb
from peerage_domain.errors import InvalidArgument, Unavailable
from peerage_domain.validation import check_id, check_size, clean_metadata
from peerage_ingest.erasure.tombstones import raise_epoch
from peerage_ingest.messages.append import INDEXING
from peerage_ingest.messages.session_cache import fence_appends
from peerage_ingest.peers.records import read_peer
from peerage_ingest.usage import reassign_usage
from peerage_queue.kinds import WorkKind
from peerage_queue.store import Subject, is_open, request_work, rewind
from peerage_runtime.rpc.actor import current_actor
from peerage_runtime.rpc.deadline import time_to_work
from peerage_store.database import transaction
from peerage_store.erasure.lock import exclude_writers
from peerage_store.ledgers.audit import Action, audit
from peerage_store.reads.catalog import locate
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "merge")

MAX_ALIASES = 100
LONGEST_WAIT_SECONDS = 30


class Merger:
    def __init__(self, pool: Pool, wake_dispatcher: Callable[[], None]) -> None:
        self._pool = pool
        self._wake_dispatcher = wake_dispatcher

    async def MergePeers(self, request: pb.MergePeersRequest) -> pb.MergePeersResponse:
        names = request.peer_id, check_id("merged_peer_id", request.merged_peer_id)
        if request.peer_id == request.merged_peer_id:
            raise InvalidArgument("peer_id and merged_peer_id are the same; name two peers.")
        resolved = await locate(self._pool, request.workspace_id, peers=names)
        kept, old = map(resolved.peer, names)
        if kept != old:
            async with transaction(self._pool) as tx:
                await _merge(tx, resolved.workspace.key, kept, old)
            self._wake_dispatcher()
        followed = await self._wait_for_deriver(kept)
        peer = await read_peer(self._pool, kept, request.workspace_id)
        return pb.MergePeersResponse(peer=peer, memory_pending=not followed)

    async def _wait_for_deriver(self, kept: int) -> bool:
        give_up = time.monotonic() + time_to_work(LONGEST_WAIT_SECONDS)
        while await is_open(self._pool, WorkKind.MERGE_MEMORY, kept):
            if time.monotonic() >= give_up:
                return False
            await asyncio.sleep(0.05)
        return True


async def _merge(tx: Connection, workspace: int, kept: int, old: int) -> None:
    sessions = await _lock_out_writers(tx, workspace, kept, old)
    joined = await SQL.merge_settings.one(tx, kept=kept, old=old)
    check_size("the merged peer's aliases", joined["aliases"], MAX_ALIASES)
    clean_metadata("the two peers' metadata together", joined["metadata"])
    await SQL.merge_profile.run(tx, kept=kept, old=old)
    await SQL.make_alias.run(tx, kept=kept, old=old)
    await SQL.move_past_memberships.run(tx, kept=kept, old=old)
    await SQL.merge_current_memberships.run(tx, kept=kept, old=old, sessions=sessions)
    written_in = await SQL.move_messages.column(tx, kept=kept, old=old, sessions=sessions)
    for kind in INDEXING:  # Points name their author.
        await rewind(tx, kind, written_in)
    await reassign_usage(tx, workspace, old, kept)
    await raise_epoch(tx, workspace)
    await audit(tx, workspace, current_actor(), Action.MERGE_PEERS, peer=old)
    await request_work(tx, [WorkKind.MERGE_MEMORY], Subject.of_peer(workspace, kept))


async def _lock_out_writers(tx: Connection, workspace: int, kept: int, old: int) -> list[int]:
    """Returns the old peer's sessions. Like a writer, it locks them before it locks the peers."""
    await exclude_writers(tx, workspace)
    known = await SQL.sessions_of.column(tx, peer=old)
    await fence_appends(tx, known)
    if len(await SQL.lock_peers.rows(tx, peers=[kept, old])) < 2:
        raise Unavailable("Another call has just erased or merged one of the peers; try again.")
    sessions = await SQL.sessions_of.column(tx, peer=old)
    await fence_appends(tx, list(set(sessions) - set(known)))
    return sessions
