"""Assembles the deriver's model work."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from peerage_deriver.cards.servicer import Cards
from peerage_deriver.dreams.servicer import Dreams
from peerage_deriver.dreams.worker import DreamSchedule, DreamWorker
from peerage_deriver.extraction.extractor import Extractor
from peerage_deriver.extraction.shown_notes import Recall
from peerage_deriver.extraction.worker import ExtractionWorker
from peerage_deriver.memory.similarity import Similarity
from peerage_deriver.reconciliation.judge import Judge
from peerage_deriver.reconciliation.worker import ReconciliationWorker
from peerage_deriver.reply_limit import FittedModel
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.model_runners import running_models
from peerage_queue.outcomes import More, Outcome, Parked
from peerage_queue.worker import Step, worker
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Task
from peerage_store import upgrade
from peerage_store.statements import Pool

UPGRADE_RECHECK = timedelta(seconds=5)


@asynccontextmanager
async def learning(resources: Resources) -> AsyncIterator[Service]:
    steps = _steps(resources)
    async with running_models(resources.pool, list(steps)) as loops:
        yield _service(resources, steps) + Service([], loops)


def _service(resources: Resources, steps: dict[WorkKind, Step]) -> Service:
    concurrency = resources.settings.deriver_concurrency
    return Service(
        [Cards(resources.pool), Dreams(resources.pool, has_model=WorkKind.DREAM in steps)],
        [
            worker(resources, kind, partial(_when_ready, resources.pool, steps.get(kind)), at_once)
            for kind, at_once in (
                (WorkKind.DISTILL, concurrency),
                (WorkKind.RECONCILE, concurrency),
                (WorkKind.DREAM, 2),
            )
        ],
    )


def _steps(resources: Resources) -> dict[WorkKind, Step]:
    """Those that have a model."""
    pool, settings, model_for = resources.pool, resources.settings, resources.models.for_task
    similarity, steps = Similarity(resources.backend), dict[WorkKind, Step]()
    if model := model_for(Task.EXTRACT):
        extractor = Extractor(FittedModel(model))
        steps[WorkKind.DISTILL] = ExtractionWorker(pool, Recall(pool, similarity), extractor).step
    if model := model_for(Task.RECONCILE):
        judge = Judge(FittedModel(model))
        steps[WorkKind.RECONCILE] = ReconciliationWorker(pool, similarity, judge).step
    if model := model_for(Task.DREAM):
        idle = timedelta(seconds=settings.dream_idle_seconds)
        schedule = DreamSchedule(settings.dream_after_conclusions, idle)
        steps[WorkKind.DREAM] = DreamWorker(pool, similarity, FittedModel(model), schedule).step
    return steps


async def _when_ready(pool: Pool, step: Step | None, job: Job) -> Outcome:
    if step is None:
        return Parked(Waiting.MODEL)
    # Version 0.1.0 would misread endings, and would not read a window again after an erasure.
    if not await upgrade.is_finished(pool):
        return More(UPGRADE_RECHECK)
    return await step(job)
