"""Compares a peer's new conclusions with those already held. Likeness nominates; a model judges."""

from datetime import timedelta

from peerage_deriver.memory.beliefs import Observed
from peerage_deriver.memory.similarity import Likeness, Neighbourhood
from peerage_deriver.memory.writer import lock_memory
from peerage_deriver.reconciliation.candidates import Nominator, Pair, is_brief
from peerage_deriver.reconciliation.judge import Judge
from peerage_deriver.reconciliation.revision import Revision
from peerage_domain.work import Waiting, WorkKind
from peerage_models.chat import ChatModel
from peerage_runtime.workers import SetAside
from peerage_store.database import transaction
from peerage_store.statements import Pool, Row, Statements
from peerage_store.work import Job, request_work

SQL = Statements("peerage_deriver", "reconciliation")

BATCH = 100
# Under backlog a batch is left to fill, for as long as it takes to distill this many messages.
FILLING_MESSAGES = 600
FILLING_RECHECK = timedelta(seconds=10)


class Reconciler:
    def __init__(self, pool: Pool, likeness: Likeness, model: ChatModel | None) -> None:
        self._pool = pool
        self._likeness = likeness
        self._judge = Judge(model) if model else None

    async def step(self, job: Job) -> bool:
        if self._judge is None:
            raise SetAside(Waiting.MODEL)
        observed = await Observed.load(self._pool, job.subject)
        queued = await SQL.next.rows(self._pool, observed=job.subject, limit=BATCH)
        if observed is None or not queued:
            return False
        conclusions, more = [row["conclusion_id"] for row in queued], len(queued) == BATCH
        if not more and await SQL.more_to_come.value(
            self._pool, conclusions=conclusions, messages=FILLING_MESSAGES
        ):
            raise SetAside(None, FILLING_RECHECK)
        batch = await self._neighbourhoods(observed, conclusions)
        rulings = await self._judge.rule(observed, await self._pairs(observed, batch, queued[-1]))
        async with transaction(self._pool) as tx:
            await lock_memory(tx, observed.workspace, [observed.key])
            await Revision(tx, observed).apply(rulings)
            await SQL.note_familiarity.run(
                tx,
                beliefs=[around.belief.key for around in batch],
                similarities=[around.familiarity() for around in batch],
            )
            await SQL.done.run(tx, ids=[row["id"] for row in queued])
            await request_work(tx, [WorkKind.DREAM], observed.subject)
            await job.advance(tx, queued[-1]["id"])
        return more

    async def _neighbourhoods(self, observed: Observed, queued: list[int]) -> list[Neighbourhood]:
        held = await observed.heads(self._pool, queued)
        new = {b: None for by_observer in held.values() for b in by_observer.values()}
        return await self._likeness.around(self._pool, observed, list(filter(is_brief, new)))

    async def _pairs(self, observed: Observed, batch: list[Neighbourhood], last: Row) -> list[Pair]:
        nearby = {other.conclusion for around in batch for other in around.neighbours}
        later = await SQL.queued_later.column(
            self._pool, conclusions=list(nearby), after=last["id"]
        )
        return Nominator(observed.name, set(later)).pairs(batch)
