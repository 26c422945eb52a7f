"""Runs background work: takes a notice, leases the row, and records how the run ended."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import TypeAlias

from opentelemetry.trace import SpanKind

from peerage_bus.bus import Notice
from peerage_queue import policy
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.store import Job, LeaseLost, claim, resume_if_affordable
from peerage_runtime.billing import BudgetSpent, billed_to
from peerage_runtime.failures import explain
from peerage_runtime.periodic import Loop
from peerage_runtime.service import Resources
from peerage_runtime.tracing import span
from peerage_store.erasure_guard import Outdated
from peerage_store.trace_context import note_causes

log = logging.getLogger(__name__)

# The model work whose subject is a peer.
ON_A_PEER = (WorkKind.RECONCILE, WorkKind.DREAM)

# Does one bounded step of a job, and returns whether there is more to do.
Step: TypeAlias = Callable[[Job], Awaitable[bool]]


class SetAside(Exception):
    """Raised by a step that cannot run yet. With no delay, it waits to be resumed.

    With no reason for `waiting` it stays pending, and those who wait for memory wait for it.
    """

    def __init__(self, waiting: Waiting | None, delay: timedelta | None = None) -> None:
        self.waiting = waiting
        self.delay = delay


def worker(resources: Resources, kind: WorkKind, step: Step, concurrency: int = 2) -> Loop:
    return _Worker(resources, kind, step, concurrency).run


class _Worker:
    def __init__(self, resources: Resources, kind: WorkKind, step: Step, concurrency: int) -> None:
        self._pool = resources.pool
        self._bus = resources.bus
        self._lease = timedelta(seconds=resources.settings.lease_seconds)
        self._kind = kind
        self._step = step
        self._slots = asyncio.Semaphore(concurrency)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as running:
            while True:
                # A notice is taken only when it can be started, so idle replicas get the rest.
                await self._slots.acquire()
                notice = await self._bus.take(self._kind)
                running.create_task(self._handle(notice))

    async def _handle(self, notice: Notice) -> None:
        try:
            if job := await claim(self._pool, self._kind, notice.subject, self._lease):
                await self._attempt(job, notice)
            await nudge_dispatcher(self._bus)
        except Exception as problem:
            # The row stays open, and is published again when its notice or lease is overdue.
            log.warning("Could not record %s work: %s", self._kind, explain(problem))
        finally:
            self._slots.release()

    async def _attempt(self, job: Job, notice: Notice) -> None:
        renewing = asyncio.create_task(self._keep_lease(job))
        try:
            more = await self._traced_step(job, notice)
        except (Outdated, LeaseLost):
            await job.finish(self._pool, more=True)
        except SetAside as reason:
            await job.set_aside(self._pool, reason.waiting, reason.delay)
        except BudgetSpent as spent:
            await job.set_aside(self._pool, Waiting.BUDGET, spent.renews_in)
            await resume_if_affordable(self._pool, job.workspace)  # It may just have been raised.
        except asyncio.CancelledError:
            with suppress(Exception):  # Hands the work over now, not when the lease runs out.
                await asyncio.wait_for(job.finish(self._pool, more=True), 2)
            raise
        except Exception as problem:
            pause = policy.backoff(job.attempts, getattr(problem, "retry_after", None))
            await job.fail(self._pool, str(explain(problem)), pause)
        else:
            await job.finish(self._pool, more=more)
        finally:
            renewing.cancel()

    async def _traced_step(self, job: Job, notice: Notice) -> bool:
        note_causes(job.traces)
        name, parent = f"process {job.kind}", notice.traceparent
        with (
            span(name, SpanKind.CONSUMER, parent=parent, links=job.traces),
            billed_to(self._pool, job.workspace, job.subject if job.kind in ON_A_PEER else None),
        ):
            try:
                return await self._step(job)
            except (Outdated, LeaseLost, SetAside, BudgetSpent):
                raise
            except Exception as problem:
                # Logged inside the span, so that the line carries the trace id.
                error = explain(problem)
                log.warning("%s work failed and will be retried: %s", job.kind, error)
                raise error from None

    async def _keep_lease(self, job: Job) -> None:
        while True:
            await asyncio.sleep(self._lease.total_seconds() / 3)
            with suppress(Exception):
                await job.renew(self._pool, self._lease)
