"""Assembles the dialectic service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from peerage_dialectic.answerer import Answerer
from peerage_dialectic.background.answer_store import expire_operations
from peerage_dialectic.background.operations import Operations
from peerage_dialectic.background.standing_questions import StandingQuestions
from peerage_dialectic.cache import expire_cache
from peerage_dialectic.erasure import purge_answers
from peerage_dialectic.servicer import Chats
from peerage_queue.kinds import WorkKind
from peerage_queue.worker import worker
from peerage_runtime.models.step_downs import announcing_step_downs
from peerage_runtime.periodic import every
from peerage_runtime.service import Resources, Service

EXPIRY_SECONDS = 600


@asynccontextmanager
async def open_service(resources: Resources) -> AsyncIterator[Service]:
    pool = resources.pool
    answerer = Answerer(resources)
    operations, standing = Operations(resources, answerer), StandingQuestions(resources)
    yield Service(
        servicers=[
            Chats(pool, answerer, resources.settings.heartbeat_seconds),
            operations,
            standing,
        ],
        loops=[
            worker(resources, WorkKind.ANSWER, operations.work, concurrency=4),
            worker(resources, WorkKind.STANDING_QUESTION, standing.work),
            worker(resources, WorkKind.PURGE_ANSWERS, partial(purge_answers, pool)),
            every(EXPIRY_SECONDS, partial(expire_cache, pool)),
            every(EXPIRY_SECONDS, partial(expire_operations, pool)),
            announcing_step_downs(resources),
        ],
    )
