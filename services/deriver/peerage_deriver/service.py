"""Assembles the deriver: its RPCs, a worker for each kind of work, and its periodic tasks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from peerage_deriver.cards.servicer import Cards
from peerage_deriver.conclusions.explanations import Explainer
from peerage_deriver.conclusions.message_outcomes import MessageOutcomes
from peerage_deriver.conclusions.servicer import Conclusions
from peerage_deriver.dreams.servicer import Dreams
from peerage_deriver.dreams.worker import DreamSchedule, DreamWorker
from peerage_deriver.edits.servicer import Edits
from peerage_deriver.erasure import purge_memory
from peerage_deriver.excerpts.worker import ExcerptWorker
from peerage_deriver.extraction.extractor import Extractor
from peerage_deriver.extraction.shown_notes import ShownNoteFinder
from peerage_deriver.extraction.worker import ExtractionWorker
from peerage_deriver.memory.similarity import SimilaritySearch
from peerage_deriver.peer_merge import merge_memory
from peerage_deriver.queue.gauges import Gauges
from peerage_deriver.queue.servicer import WorkQueue
from peerage_deriver.queue.step_downs import StepDownCollector
from peerage_deriver.reconciliation.comparer import Comparer
from peerage_deriver.reconciliation.worker import ReconciliationWorker
from peerage_deriver.rederive.servicer import Rederiver
from peerage_deriver.repeats.repair import CHECK_SECONDS, repair_repeats, request_repairs
from peerage_deriver.reply_limit import ReplyLimiter
from peerage_deriver.restore.servicer import MemoryRestorer
from peerage_deriver.summaries.compaction import Compactor
from peerage_deriver.summaries.servicer import Summaries
from peerage_deriver.summaries.worker import SummaryWorker
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.model_heartbeats import running_models
from peerage_queue.outcomes import More, Outcome, Parked
from peerage_queue.worker import Step, worker
from peerage_runtime.models.prices import task_prices
from peerage_runtime.models.step_downs import announcing_step_downs
from peerage_runtime.periodic import Loop, every
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Task
from peerage_store import upgrade
from peerage_store.statements import Pool

# More than one workspace's share of the queue, so that no workspace can take them all.
EXCERPT_WORKERS = 6
GAUGE_SECONDS = 10
UPGRADE_RECHECK = timedelta(seconds=5)


@asynccontextmanager
async def open_service(resources: Resources) -> AsyncIterator[Service]:
    pool, step_downs = resources.pool, StepDownCollector(resources)
    model_steps = _model_steps(resources)
    await request_repairs(pool)
    loops = [
        *_workers(resources, model_steps),
        step_downs.listen,
        announcing_step_downs(resources),
        every(CHECK_SECONDS, partial(request_repairs, pool)),
    ]
    if resources.settings.exports_metrics:
        loops.append(every(GAUGE_SECONDS, Gauges(pool).measure))
    async with running_models(pool, list(model_steps)) as announcements:
        yield Service(_servicers(resources, model_steps, step_downs), [*loops, *announcements])


def _servicers(
    resources: Resources, model_steps: dict[WorkKind, Step], step_downs: StepDownCollector
) -> list[object]:
    pool, bus, can_extract = resources.pool, resources.bus, WorkKind.DISTILL in model_steps
    return [
        Conclusions(pool, bus),
        Explainer(pool),
        MessageOutcomes(pool, has_model=can_extract),
        Edits(pool, bus),
        Cards(pool),
        Summaries(pool),
        Compactor(pool, resources.models.for_task(Task.SUMMARIZE)),
        Dreams(pool, has_model=WorkKind.DREAM in model_steps),
        Rederiver(pool, bus, task_prices(resources.settings), has_model=can_extract),
        MemoryRestorer(pool),
        WorkQueue(pool, bus, step_downs),
    ]


def _workers(resources: Resources, model_steps: dict[WorkKind, Step]) -> list[Loop]:
    pool, concurrency = resources.pool, resources.settings.deriver_concurrency
    quiet = timedelta(seconds=resources.settings.quiet_seconds)
    excerpts = ExcerptWorker(pool, quiet, has_model=WorkKind.DISTILL in model_steps)
    summaries = SummaryWorker(pool, resources.models.for_task(Task.SUMMARIZE))
    model_step = partial(_run_model_step, pool, model_steps)
    return [
        worker(resources, WorkKind.VERBATIM, excerpts.step, EXCERPT_WORKERS),
        worker(resources, WorkKind.DISTILL, model_step, concurrency),
        worker(resources, WorkKind.RECONCILE, model_step, concurrency),
        worker(resources, WorkKind.DREAM, model_step),
        worker(resources, WorkKind.SUMMARIZE, summaries.step, concurrency),
        worker(resources, WorkKind.PURGE_MEMORY, partial(purge_memory, pool)),
        worker(resources, WorkKind.MERGE_MEMORY, partial(merge_memory, pool)),
        worker(resources, WorkKind.REPAIR_REPEATS, partial(repair_repeats, pool)),
    ]


def _model_steps(resources: Resources) -> dict[WorkKind, Step]:
    """The steps that need a chat model. A kind of work is left out if it has none."""
    pool, settings, model_for = resources.pool, resources.settings, resources.models.for_task
    similarity, steps = SimilaritySearch(resources.services), dict[WorkKind, Step]()
    if model := model_for(Task.EXTRACT):
        finder, extractor = ShownNoteFinder(pool, similarity), Extractor(ReplyLimiter(model))
        steps[WorkKind.DISTILL] = ExtractionWorker(pool, finder, extractor).step
    if model := model_for(Task.RECONCILE):
        comparer = Comparer(ReplyLimiter(model))
        steps[WorkKind.RECONCILE] = ReconciliationWorker(pool, similarity, comparer).step
    if model := model_for(Task.DREAM):
        idle = timedelta(seconds=settings.dream_idle_seconds)
        schedule = DreamSchedule(settings.dream_after_conclusions, idle)
        steps[WorkKind.DREAM] = DreamWorker(pool, similarity, ReplyLimiter(model), schedule).step
    return steps


async def _run_model_step(pool: Pool, steps: dict[WorkKind, Step], job: Job) -> Outcome:
    if job.kind not in steps:
        return Parked(Waiting.MODEL)
    # Version 0.1.0 would misread endings, and would not read a window again after an erasure.
    if not await upgrade.is_finished(pool):
        return More(UPGRADE_RECHECK)
    return await steps[job.kind](job)
