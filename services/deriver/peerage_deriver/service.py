"""Assembles the deriver service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from peerage_deriver.conclusions.assembly import control
from peerage_deriver.excerpts.worker import ExcerptWorker
from peerage_deriver.model_workers import learning
from peerage_deriver.queue.gauges import Gauges
from peerage_deriver.queue.servicer import Queue
from peerage_deriver.repeats.repair import CHECK_SECONDS, repair_repeats, request_repairs
from peerage_deriver.restore.servicer import MemoryRestorer
from peerage_deriver.summaries.assembly import summaries
from peerage_queue.kinds import WorkKind
from peerage_queue.worker import worker
from peerage_runtime.models.step_downs import StepDownBoard, announcing_step_downs
from peerage_runtime.periodic import every
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Task

# More than one workspace's share of the queue.
EXCERPT_WORKERS = 6
GAUGE_SECONDS = 10


@asynccontextmanager
async def open_service(resources: Resources) -> AsyncIterator[Service]:
    has_model = resources.models.for_task(Task.EXTRACT) is not None
    quiet = timedelta(seconds=resources.settings.quiet_seconds)
    reader = ExcerptWorker(resources.pool, quiet, has_model=has_model)
    step_downs = StepDownBoard(resources)
    core = Service(
        [Queue(resources.pool, resources.bus, step_downs), MemoryRestorer(resources.pool)],
        [worker(resources, WorkKind.VERBATIM, reader.step, EXCERPT_WORKERS)],
    )
    core += Service([], [step_downs.listen, announcing_step_downs(resources)])
    await request_repairs(resources.pool)
    repairer = worker(resources, WorkKind.REPAIR_REPEATS, partial(repair_repeats, resources.pool))
    core += Service([], [repairer, every(CHECK_SECONDS, partial(request_repairs, resources.pool))])
    if resources.settings.exports_metrics:
        core += Service([], [every(GAUGE_SECONDS, Gauges(resources.pool).measure)])
    async with learning(resources) as model_work:
        yield core + model_work + summaries(resources) + control(resources)
