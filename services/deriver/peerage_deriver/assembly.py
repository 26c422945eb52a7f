"""Assembles the deriver's model work."""

from datetime import timedelta

from peerage_deriver.cards.servicer import Cards
from peerage_deriver.dreams.servicer import Dreams
from peerage_deriver.dreams.worker import Dreamer, DreamSchedule
from peerage_deriver.extraction.worker import Distiller
from peerage_deriver.memory.similarity import Likeness
from peerage_deriver.reconciliation.worker import Reconciler
from peerage_domain.work import WorkKind
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Task
from peerage_runtime.workers import worker


def learning(resources: Resources) -> Service:
    pool, settings, model_for = resources.pool, resources.settings, resources.models.for_task
    likeness, dream_model = Likeness(resources.backend), model_for(Task.DREAM)
    schedule = DreamSchedule(
        settings.dream_after_conclusions, timedelta(seconds=settings.dream_idle_seconds)
    )
    distiller = Distiller(pool, model_for(Task.EXTRACT))
    reconciler = Reconciler(pool, likeness, model_for(Task.RECONCILE))
    dreamer = Dreamer(pool, likeness, dream_model, schedule)
    return Service(
        [Cards(pool), Dreams(pool, has_model=dream_model is not None)],
        [
            worker(resources, WorkKind.DISTILL, distiller.step, settings.deriver_concurrency),
            worker(resources, WorkKind.RECONCILE, reconciler.step, settings.deriver_concurrency),
            worker(resources, WorkKind.DREAM, dreamer.step),
        ],
    )
