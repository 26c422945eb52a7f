"""Assembles the deriver's part in users' control of memory."""

from functools import partial

from peerage_deriver.control.conclusions import Conclusions
from peerage_deriver.control.explanations import Explainer
from peerage_deriver.control.message_outcomes import MessageOutcomes
from peerage_deriver.control.peer_merge import merge_memory
from peerage_deriver.control.purge import purge_memory
from peerage_deriver.control.rederive import Rederiver
from peerage_deriver.edits.servicer import Edits
from peerage_queue.kinds import WorkKind
from peerage_queue.worker import worker
from peerage_runtime.prices import task_prices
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
