"""Assembles the deriver's part in users' control of memory."""

from functools import partial

from peerage_deriver.control.conclusions import Conclusions
from peerage_deriver.control.purging import purge_memory
from peerage_domain.work import WorkKind
from peerage_runtime.service import Resources, Service
from peerage_runtime.workers import worker


def control(resources: Resources) -> Service:
    purge = partial(purge_memory, resources.pool)
    return Service(
        [Conclusions(resources.pool, resources.bus)],
        [worker(resources, WorkKind.PURGE_MEMORY, purge)],
    )
