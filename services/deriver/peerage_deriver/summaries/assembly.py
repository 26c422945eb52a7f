"""Assembles the deriver's summaries."""

from peerage_deriver.summaries.compaction import Compactor
from peerage_deriver.summaries.servicer import Summaries
from peerage_deriver.summaries.worker import Summarizer
from peerage_queue.kinds import WorkKind
from peerage_queue.worker import worker
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Task


def summaries(resources: Resources) -> Service:
    model = resources.models.for_task(Task.SUMMARIZE)
    summarizer = Summarizer(resources.pool, model)
    concurrency = resources.settings.deriver_concurrency
    return Service(
        [Summaries(resources.pool), Compactor(resources.pool, model)],
        [worker(resources, WorkKind.SUMMARIZE, summarizer.step, concurrency)],
    )
