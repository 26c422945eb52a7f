"""Assembles the deriver's model work."""

from peerage_deriver.learning.cards import Cards
from peerage_deriver.learning.distilling import Distiller
from peerage_deriver.learning.dreams import Dreams
from peerage_domain.work import WorkKind
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Task
from peerage_runtime.workers import worker


def learning(resources: Resources) -> Service:
    distiller = Distiller(resources.pool, resources.models.for_task(Task.EXTRACT))
    dreams = Dreams(resources.pool, has_model=resources.models.for_task(Task.DREAM) is not None)
    concurrency = resources.settings.deriver_concurrency
    return Service(
        [Cards(resources.pool), dreams],
        [worker(resources, WorkKind.DISTILL, distiller.step, concurrency)],
    )
