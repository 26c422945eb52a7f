"""Compares a peer's new conclusions with those that the model could not see when it wrote them."""

from dataclasses import replace
from datetime import timedelta

from peerage_deriver.memory.beliefs import Belief, Observed
from peerage_deriver.memory.similarity import Similarity
from peerage_deriver.memory.writer import lock_memory
from peerage_deriver.queue.screen import filtered_beliefs
from peerage_deriver.reconciliation.candidates import Arrival, candidates_for
from peerage_deriver.reconciliation.judge import Judge
from peerage_deriver.reconciliation.revision import Revision, Ruling
from peerage_models.request_guard import guard_requests
from peerage_queue.item_filter import Item, ItemFilter
from peerage_queue.job import Job
from peerage_queue.kinds import WorkKind
from peerage_queue.outcomes import Done, More, Outcome, more_if
from peerage_queue.store import request_work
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
    def __init__(self, pool: Pool, similarity: Similarity, judge: Judge) -> None:
        self._pool = pool
        self._similarity = similarity
        self._judge = judge

    async def step(self, job: Job) -> Outcome:
        observed = await Observed.load(self._pool, job.subject)
        queued = await SQL.next.rows(self._pool, observed=job.subject, limit=BATCH)
        if observed is None or not queued:
            return Done()
        more = len(queued) == BATCH
        patient = job.claimed_at - job.opened_at < LONGEST_WAIT
        if not more and patient and await observed.is_being_read(self._pool):
            return More(FILLING_RECHECK)
        batch = job.limit_batch(queued)
        # Left out before the search for neighbours, since an embedder may be what refuses them.
        new = [
            row
            for row in batch
            if Item.conclusion(row["conclusion_id"]) not in job.item_filter.set_aside
        ]
        arrivals = await self._arrivals(observed, new)
        rulings = await self._rule(observed, arrivals, job.item_filter)
        async with transaction(self._pool) as tx:
            await lock_memory(tx, observed.inputs, [observed.key])
            await Revision(tx, observed).apply(rulings)
            await SQL.note_familiarity.run(
                tx,
                beliefs=[arrival.around.belief.key for arrival in arrivals],
                similarities=[arrival.around.familiarity() for arrival in arrivals],
            )
            await SQL.done.run(tx, ids=[row["id"] for row in batch])
            await request_work(tx, [WorkKind.DREAM], observed.subject)
            await job.advance(tx, batch[-1]["id"])
        return more_if(more or len(batch) < len(queued))

    async def _arrivals(self, observed: Observed, queued: list[Row]) -> list[Arrival]:
        held = await observed.heads(self._pool, (row["conclusion_id"] for row in queued))
        rows = {b: row for row in queued for b in held[row["conclusion_id"]].values() if b.is_brief}
        await observed.note_inputs(self._pool, rows)
        return [
            Arrival(around, frozenset(row["compared"]), frozenset(row["rivals"]))
            for around in await self._similarity.around(self._pool, observed, list(rows))
            for row in [rows[around.belief]]
        ]

    async def _rule(
        self, observed: Observed, arrivals: list[Arrival], item_filter: ItemFilter
    ) -> list[Ruling]:
        topical = await self._topical(observed, arrivals)
        candidates = candidates_for(observed.name, arrivals, topical)
        candidates = replace(candidates, beliefs=filtered_beliefs(item_filter, candidates.beliefs))
        await observed.note_inputs(self._pool, candidates.beliefs)
        quoted = [
            b for b in candidates.beliefs if not item_filter.hides(Item.conclusion(b.conclusion))
        ]
        quotes = await SQL.quotes.rows(self._pool, beliefs=[b.key for b in quoted])
        said = {row["conclusion_id"]: row["quote"] for row in quotes}
        observed.inputs.messages.update(row["message_id"] for row in quotes)
        with guard_requests(observed.inputs.confirm, self._pool):
            return await self._judge.rule(observed.name, candidates, said)

    async def _topical(self, observed: Observed, arrivals: list[Arrival]) -> list[Belief]:
        keys = [key for arrival in arrivals for key in arrival.rivals]
        attributes = {arrival.around.belief.attribute for arrival in arrivals}
        keys += await observed.with_attributes(self._pool, attributes, PER_ATTRIBUTE)
        keys += await SQL.profile.column(
            self._pool, listing=observed.view().listing(), most=PROFILE
        )
        held = await observed.heads(self._pool, keys)
        return list(
            {belief: None for key in keys for belief in held[key].values() if belief.is_brief}
        )
