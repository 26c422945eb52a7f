"""Serves the RPCs that create, get, list and count conclusions."""

from dataclasses import replace

from peerage.v1 import conclusions_pb2 as pb
from peerage_bus.bus import Bus
from peerage_deriver.conclusions.assertions import drafts_from, store_assertions
from peerage_deriver.memory.edit_transaction import edit_memory
from peerage_domain import validation
from peerage_domain.errors import InvalidArgument, NotFound
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_runtime.request_filters import filter_in
from peerage_runtime.rpc.actor import current_actor
from peerage_store.ledgers.audit import Action, audit
from peerage_store.ledgers.request_ids import KeyedRequest
from peerage_store.pages import page_in_order, page_of
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.catalog import ReadBounds, ResolvedNames, locate, read_bounds
from peerage_store.reads.filters import Resource
from peerage_store.statements import Connection, Executor, Pool, Row, Statements

SQL = Statements(__package__, "servicer")

_ORDERS = {
    pb.CONCLUSION_ORDER_IMPORTANCE: SQL.by_importance,
    pb.CONCLUSION_ORDER_START: SQL.by_start,
    pb.CONCLUSION_ORDER_CHANGE: SQL.by_change,
}


class Conclusions:
    def __init__(self, pool: Pool, bus: Bus) -> None:
        self._pool = pool
        self._bus = bus

    async def CreateConclusions(
        self, request: pb.CreateConclusionsRequest
    ) -> pb.CreateConclusionsResponse:
        given = request.conclusions
        validation.check_size("conclusions", given, validation.MAX_BATCH, least=1)

        async def create(tx: Connection, resolved: ResolvedNames) -> list[pb.Conclusion]:
            keyed = KeyedRequest.of(resolved.workspace, request.request_id, request)
            ids = await keyed.earlier_results(tx)
            if ids is None:
                ids = await _store(tx, resolved, list(given))
                await keyed.record(tx, ids)
            return await _read(tx, ReadBounds(resolved.workspace), ids, sources=False)

        created = await edit_memory(
            self._pool,
            request.workspace_id,
            create,
            peers={peer for new in given for peer in (new.observer_id, new.observed_id)},
            sessions={new.session_id for new in given},
        )
        await nudge_dispatcher(self._bus)
        return pb.CreateConclusionsResponse(conclusions=created)

    async def GetConclusion(self, request: pb.GetConclusionRequest) -> pb.GetConclusionResponse:
        resolved = await locate(self._pool, request.workspace_id)
        bounds = await read_bounds(self._pool, resolved.workspace, request.limits)
        found = await read_one(self._pool, bounds, request.conclusion_id)
        return pb.GetConclusionResponse(conclusion=found)

    async def ListConclusions(
        self, request: pb.ListConclusionsRequest
    ) -> pb.ListConclusionsResponse:
        where = await filter_in(request, Resource.CONCLUSION)
        pair = request.observer_id, request.observed_id
        resolved = await locate(self._pool, request.workspace_id, peers=pair)
        bounds = await read_bounds(self._pool, resolved.workspace, request.limits)
        view = BeliefView(
            replace(bounds, as_of=validation.optional_moment(request, "as_of") or bounds.as_of),
            observer=resolved.peer_if_named(request.observer_id),
            observed=resolved.peer_if_named(request.observed_id),
            history=request.include_history,
            filter=where,
            grouped=request.group_observers,
        )
        if not request.order:
            rows, page = await page_of(self._pool, view.listing(), request.page, newest_first=True)
        elif order := _ORDERS.get(request.order):
            rows, page = await page_in_order(
                self._pool, view.listing(), request.page, order.clause()
            )
        else:
            raise InvalidArgument("order is not one of ConclusionOrder's values.")
        found = await view.conclusions(self._pool, rows, sources=request.include_sources)
        return pb.ListConclusionsResponse(conclusions=found, page=page)

    async def CountConclusions(
        self, request: pb.CountConclusionsRequest
    ) -> pb.CountConclusionsResponse:
        observed = validation.check_id("observed_id", request.observed_id)
        observer = request.observer_id or observed
        resolved = await locate(self._pool, request.workspace_id, peers=[observer, observed])
        view = BeliefView(ReadBounds(resolved.workspace), observed=resolved.peer(observed))
        counts = pb.CountConclusionsResponse()
        for field, name, count in await SQL.counts.rows(
            self._pool, listing=view.listing(), counted_observer=resolved.peer(observer)
        ):
            getattr(counts, field).add(name=name, count=count)
        return counts


async def find_belief(db: Executor, bounds: ReadBounds, public_id: str) -> Row:
    if not (found := await BeliefView(bounds).by_public_ids(db, [public_id])):
        raise NotFound("conclusion", public_id)
    return found[0]


async def read_one(db: Executor, bounds: ReadBounds, public_id: str) -> pb.Conclusion:
    if not (found := await _read(db, bounds, [public_id], sources=True)):
        raise NotFound("conclusion", public_id)
    return found[0]


async def _read(
    db: Executor, bounds: ReadBounds, ids: list[str], *, sources: bool
) -> list[pb.Conclusion]:
    view = BeliefView(bounds)
    rows = {row["public_id"]: row for row in await view.by_public_ids(db, ids)}
    return await view.conclusions(db, [rows[i] for i in ids if i in rows], sources=sources)


async def _store(
    tx: Connection, resolved: ResolvedNames, given: list[pb.NewConclusion]
) -> list[str]:
    beliefs = await store_assertions(tx, resolved.workspace, await drafts_from(given, resolved))
    for peer in sorted({belief["observed_id"] for belief in beliefs}):
        ids = [belief["public_id"] for belief in beliefs if belief["observed_id"] == peer]
        await audit(tx, resolved.workspace.key, current_actor(), Action.ASSERT, ids=ids, peer=peer)
    return [belief["public_id"] for belief in beliefs]
