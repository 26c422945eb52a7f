"""Runs background work: takes a notice, leases the row, and records how the run ended."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import TypeAlias

from opentelemetry.trace import SpanKind, StatusCode

from peerage_bus.bus import Notice
from peerage_domain.errors import ModelUnavailable, PeerageError, Unavailable
from peerage_models.chat.model import InputRefused
from peerage_models.chat.reply_counter import ReplyCounter, counting_replies
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_queue.job import Job, LeaseLost, TrialPassed, claim
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.outcomes import Fault, Outcome, Parked, Retry, Stale
from peerage_queue.transitions import put_back, record, record_trial
from peerage_runtime.models.budget import BudgetSpent, billed_to
from peerage_runtime.offload import background_workspace
from peerage_runtime.periodic import Loop
from peerage_runtime.rpc.errors import public_error
from peerage_runtime.service import Resources
from peerage_runtime.telemetry.spans import span
from peerage_store.erasure.lock import Outdated
from peerage_store.trace_context import note_causes

log = logging.getLogger(__name__)

# The model work whose subject is a peer.
ON_A_PEER = (WorkKind.RECONCILE, WorkKind.DREAM)
ABANDONED = Retry("Its worker crashed or stopped answering, and the lease ran out.")

# Does one bounded part of a job.
Step: TypeAlias = Callable[[Job], Awaitable[Outcome]]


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
            job = await claim(self._pool, self._kind, notice.subject, self._lease)
            if job and job.abandoned:
                await record(self._pool, job, ABANDONED)
            elif job:
                await self._attempt(job, notice)
            await nudge_dispatcher(self._bus)
        except Exception as problem:
            # The row stays open, and is published again when its notice or lease is overdue.
            log.warning("Could not record %s work: %s", self._kind, public_error(problem))
        finally:
            self._slots.release()

    async def _attempt(self, job: Job, notice: Notice) -> None:
        renewing, replies = asyncio.create_task(self._keep_lease(job)), ReplyCounter()
        try:
            with counting_replies(replies):
                outcome = await self._traced_step(job, notice)
        except asyncio.CancelledError:
            with suppress(Exception):  # Hands the work over now, not when the lease runs out.
                await asyncio.wait_for(put_back(self._pool, job), 2)
            raise
        finally:
            renewing.cancel()
        if outcome:
            await record(self._pool, job, outcome)
        elif job.bisection:
            result = job.bisection.passed(job.item_filter.seen, answered=replies.count > 0)
            await record_trial(self._pool, job, result)

    async def _traced_step(self, job: Job, notice: Notice) -> Outcome | None:
        """Runs the step, and turns its errors into outcomes. Returns None if a trial passed."""
        note_causes(job.traces)
        background_workspace.set(job.workspace)
        name, parent = f"process {job.kind}", notice.traceparent
        peer = job.subject if job.kind in ON_A_PEER else None
        with span(name, SpanKind.CONSUMER, parent=parent, links=job.traces) as current:
            try:
                with billed_to(self._pool, job.workspace, peer):
                    return await self._step(job)
            except TrialPassed:
                return None
            except (Outdated, LeaseLost):
                return Stale()
            except BudgetSpent as spent:
                return Parked(Waiting.BUDGET, spent.renews_in)
            except Exception as problem:
                # Logged inside the span, so that the line carries the trace id.
                error = public_error(problem)
                log.warning("%s work failed and will be retried: %s", job.kind, error)
                current.set_status(StatusCode.ERROR)
                current.set_attribute("error.type", error.reason)
                return _retry_for(error)

    async def _keep_lease(self, job: Job) -> None:
        while True:
            await asyncio.sleep(self._lease.total_seconds() / 3)
            with suppress(Exception):
                await job.renew(self._pool, self._lease)


def _retry_for(error: PeerageError) -> Retry:
    """A 5xx or a timeout may be an outage or may come from one text. Only bisection can tell."""
    after = timedelta(seconds=min(getattr(error, "retry_after", None) or 0, 1e9))
    if after or getattr(error, "rate_limited", False) or error.reason == Unavailable.reason:
        fault = Fault.OUTSIDE
    else:
        fault = Fault.INPUT if isinstance(error, InputRefused) else Fault.UNKNOWN
    return Retry(str(error), after, fault, of_model=error.reason == ModelUnavailable.reason)
