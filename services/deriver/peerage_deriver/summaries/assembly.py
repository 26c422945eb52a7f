"""Assembles the deriver's summaries."""

from peerage_deriver.summaries.serving import Summaries
from peerage_deriver.summaries.summarizing import Summarizer
from peerage_domain.work import WorkKind
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Task
from peerage_runtime.workers import worker


def summaries(resources: Resources) -> Service:
    summarizer = Summarizer(resources.pool, resources.models.for_task(Task.SUMMARIZE))
    concurrency = resources.settings.deriver_concurrency
    return Service(
        [Summaries(resources.pool)],
        [worker(resources, WorkKind.SUMMARIZE, summarizer.step, concurrency)],
    )
