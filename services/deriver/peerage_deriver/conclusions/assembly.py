"""Assembles the deriver's part in users' control of memory."""

from functools import partial

from peerage_deriver.conclusions.explanations import Explainer
from peerage_deriver.conclusions.message_outcomes import MessageOutcomes
from peerage_deriver.conclusions.servicer import Conclusions
from peerage_deriver.edits.servicer import Edits
from peerage_deriver.erasure import purge_memory
from peerage_deriver.peer_merge import merge_memory
from peerage_deriver.rederive.servicer import Rederiver
from peerage_queue.kinds import WorkKind
from peerage_queue.worker import worker
from peerage_runtime.models.prices import task_prices
from peerage_runtime.service import Resources, Service
from peerage_runtime.settings import Task


def control(resources: Resources) -> Service:
    pool, bus = resources.pool, resources.bus
    has_model = resources.models.for_task(Task.EXTRACT) is not None
    return Service(
        [
            Conclusions(pool, bus),
            Edits(pool, bus),
            Explainer(pool),
            MessageOutcomes(pool, has_model=has_model),
            Rederiver(pool, bus, task_prices(resources.settings), has_model=has_model),
        ],
        [
            worker(resources, WorkKind.PURGE_MEMORY, partial(purge_memory, pool)),
            worker(resources, WorkKind.MERGE_MEMORY, partial(merge_memory, pool)),
        ],
    )
