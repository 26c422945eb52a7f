"""Runs reconciliation for one peer, on one batch of new conclusions in each step."""

from dataclasses import replace
from datetime import timedelta

from peerage_deriver.memory.beliefs import Belief, ObservedPeer
from peerage_deriver.memory.similarity import SimilaritySearch
from peerage_deriver.memory.writer import lock_memory
from peerage_deriver.queue.item_filter import filtered_beliefs, without_set_aside
from peerage_deriver.reconciliation.belief_updater import BeliefUpdater, Comparison
from peerage_deriver.reconciliation.candidates import NewBelief, candidates_for
from peerage_deriver.reconciliation.comparer import Comparer
from peerage_models.request_guard import guard_requests
from peerage_queue.item_filter import Item, ItemFilter
from peerage_queue.job import Job
from peerage_queue.kinds import WorkKind
from peerage_queue.outcomes import Done, More, Outcome, more_if
from peerage_queue.store import request_work
from peerage_runtime.offload import in_own_thread
from peerage_store.database import transaction
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "worker")

BATCH = 120
PER_ATTRIBUTE = 12
PROFILE = 40
# A batch is left to fill while a backlog drains, but not for ever.
LONGEST_WAIT = timedelta(minutes=30)
FILLING_RECHECK = timedelta(seconds=2)


class ReconciliationWorker:
    def __init__(self, pool: Pool, similarity: SimilaritySearch, comparer: Comparer) -> None:
        self._pool = pool
        self._similarity = similarity
        self._comparer = comparer

    async def step(self, job: Job) -> Outcome:
        observed = await ObservedPeer.load(self._pool, job.subject)
        queued = await SQL.next.rows(self._pool, observed=job.subject, limit=BATCH)
        if observed is None or not queued:
            return Done()
        more = len(queued) == BATCH
        patient = job.claimed_at - job.opened_at < LONGEST_WAIT
        if not more and patient and await observed.extraction_is_running(self._pool):
            return More(FILLING_RECHECK)
        batch = job.limit_batch(queued)
        # Left out before the search for neighbours, since an embedder may be what refuses them.
        new = without_set_aside(job.item_filter, batch)
        additions = await self._new_beliefs(observed, new)
        comparisons = await self._compare(observed, additions, job.item_filter)
        async with transaction(self._pool) as tx:
            await lock_memory(tx, observed.inputs, [observed.key])
            await BeliefUpdater(tx, observed).apply(comparisons)
            await SQL.record_familiarity.run(
                tx,
                beliefs=[added.belief.key for added in additions],
                similarities=[added.neighbourhood.familiarity() for added in additions],
            )
            await SQL.done.run(tx, ids=[row["id"] for row in batch])
            await request_work(tx, [WorkKind.DREAM], observed.subject)
            await job.advance(tx, batch[-1]["id"])
        return more_if(more or len(batch) < len(queued))

    async def _new_beliefs(self, observed: ObservedPeer, queued: list[Row]) -> list[NewBelief]:
        held = await observed.heads(self._pool, (row["conclusion_id"] for row in queued))
        rows = {b: row for row in queued for b in held[row["conclusion_id"]].values() if b.is_short}
        await observed.record_inputs(self._pool, rows)
        return [
            NewBelief(around, frozenset(row["compared"]), frozenset(row["rivals"]))
            for around in await self._similarity.neighbourhoods(self._pool, observed, list(rows))
            for row in [rows[around.belief]]
        ]

    async def _compare(
        self, observed: ObservedPeer, additions: list[NewBelief], item_filter: ItemFilter
    ) -> list[Comparison]:
        topical = await self._topical(observed, additions)
        candidates = await in_own_thread(candidates_for, observed.name, additions, topical)
        candidates = replace(candidates, beliefs=filtered_beliefs(item_filter, candidates.beliefs))
        await observed.record_inputs(self._pool, candidates.beliefs)
        quoted = [
            b for b in candidates.beliefs if not item_filter.hides(Item.conclusion(b.conclusion))
        ]
        quotes = await SQL.quotes.rows(self._pool, beliefs=[b.key for b in quoted])
        said = {row["conclusion_id"]: row["quote"] for row in quotes}
        observed.inputs.messages.update(row["message_id"] for row in quotes)
        with guard_requests(observed.inputs.confirm, self._pool):
            return await self._comparer.compare(observed.name, candidates, said)

    async def _topical(self, observed: ObservedPeer, additions: list[NewBelief]) -> list[Belief]:
        keys = [key for added in additions for key in added.rivals]
        attributes = {added.belief.attribute for added in additions}
        keys += await observed.with_attributes(self._pool, attributes, PER_ATTRIBUTE)
        keys += await SQL.profile.column(
            self._pool, listing=observed.view().listing(), most=PROFILE
        )
        held = await observed.heads(self._pool, keys)
        return list(
            {belief: None for key in keys for belief in held[key].values() if belief.is_short}
        )
