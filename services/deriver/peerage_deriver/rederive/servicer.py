"""Serves Rederive, which redoes extraction while keeping users' edits, and its estimate."""

from functools import partial

from peerage.v1 import control_pb2 as pb
from peerage_bus.bus import Bus
from peerage_deriver.memory.edit_transaction import edit_memory
from peerage_deriver.memory.support import drop_unsupported
from peerage_deriver.memory.writer import lock_memory
from peerage_deriver.rederive.estimate import estimate, priced
from peerage_domain.errors import FailedPrecondition
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_queue.kinds import WorkKind
from peerage_queue.store import rewind
from peerage_runtime.rpc.actor import current_actor
from peerage_store import upgrade
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.ledgers.audit import Action, audit
from peerage_store.reads.catalog import ResolvedNames, Workspace, locate
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "servicer")


class Rederiver:
    def __init__(
        self, pool: Pool, bus: Bus, prices: pb.GetPricesResponse, *, has_model: bool
    ) -> None:
        self._pool = pool
        self._bus = bus
        self._prices = prices
        self._has_model = has_model

    async def EstimateRederive(
        self, request: pb.EstimateRederiveRequest
    ) -> pb.EstimateRederiveResponse:
        workspace, session, peer = await self._locate(request)
        keys = await SQL.sessions.column(
            self._pool, workspace=workspace.key, session=session, peer=peer
        )
        found = await estimate(self._pool, workspace, keys, summaries=request.include_summaries)
        return priced(found, self._prices)

    async def GetPrices(self, request: pb.GetPricesRequest) -> pb.GetPricesResponse:
        return self._prices

    async def Rederive(self, request: pb.RederiveRequest) -> pb.RederiveResponse:
        found, session, peer = await self._locate(request)
        workspace = found.key
        if not self._has_model:
            raise FailedPrecondition("No chat model is set; set PEERAGE_LLM_MODEL first.")
        if not await upgrade.is_finished(self._pool):
            raise FailedPrecondition(
                "Version 0.1.0 may still be running, and would read the messages by its own rules. "
                "Try again when `peerage doctor` says that the upgrade has finished."
            )
        async with transaction(self._pool) as tx:
            await audit(tx, workspace, current_actor(), Action.REDERIVE, peer=peer, session=session)
            keys = await SQL.sessions.column(tx, workspace=workspace, session=session, peer=peer)
        response = pb.RederiveResponse(session_count=len(keys))
        # One session at a time, so that a call which is cut short leaves each whole or reset.
        for key in keys:
            reset = partial(_reset, key, summaries=request.include_summaries)
            response.dropped_count += await edit_memory(self._pool, request.workspace_id, reset)
        await nudge_dispatcher(self._bus)
        return response

    async def _locate(
        self, request: pb.RederiveRequest | pb.EstimateRederiveRequest
    ) -> tuple[Workspace, int | None, int | None]:
        """The workspace, and the session and the peer if they are named."""
        session, peer = request.session_id, request.peer_id
        resolved = await locate(self._pool, request.workspace_id, sessions=[session], peers=[peer])
        return resolved.workspace, resolved.session_if_named(session), resolved.peer_if_named(peer)


async def _reset(session: int, tx: Connection, resolved: ResolvedNames, *, summaries: bool) -> int:
    peers = await SQL.members.column(tx, session=session)
    await lock_memory(tx, Inputs.of(resolved), peers)
    dropped = await drop_unsupported(
        tx, await SQL.drop_unedited.column(tx, session=session, peers=peers)
    )
    await rewind(tx, WorkKind.DISTILL, [session])
    if summaries:
        # In this order, so that a summary which is being stored is dropped or refused.
        await rewind(tx, WorkKind.SUMMARIZE, [session])
        await SQL.drop_summaries.run(tx, session=session)
    return dropped
