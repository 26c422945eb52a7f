"""Updates a row of work after each outcome of a step, provided that the lease is still held."""

import logging
from datetime import UTC, datetime, timedelta

from opentelemetry import metrics

from peerage_queue import policy
from peerage_queue.bisection import Bisection, Culprit, NoCulprit, TrialResult
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting
from peerage_queue.model_heartbeats import has_runner
from peerage_queue.outcomes import Done, Fault, More, Outcome, Parked, Retry, Stale
from peerage_queue.set_aside import set_aside
from peerage_queue.store import resume_if_affordable
from peerage_store.database import transaction
from peerage_store.statements import Pool, Statements

log = logging.getLogger(__name__)

SQL = Statements(__package__, "transitions")

AT_ONCE = timedelta(0)
KEEPS_CHANGING = "What this work reads keeps changing before it can store its result."

_LATENCY_BUCKETS = [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 120, 300, 900, 3600]
_LATENCY = metrics.get_meter("peerage").create_histogram(
    "peerage.work.latency",
    "s",
    "Time from a write until its work is done, such as from a message to its excerpts or notes",
    explicit_bucket_boundaries_advisory=_LATENCY_BUCKETS,
)


async def record(pool: Pool, job: Job, outcome: Outcome) -> None:
    match outcome:
        case Retry() if job.bisection:
            await record_trial(pool, job, job.bisection.failed(outcome), outcome.after)
        case Retry():
            await _retry(pool, job, outcome)
        case Stale():
            await _run_again(pool, job)
        case Parked(waiting, delay):
            await _park(pool, job, waiting, delay)
            if waiting is Waiting.BUDGET:  # It may just have been raised.
                await resume_if_affordable(pool, job.workspace)
        case More(after) if after:
            await put_back(pool, job, after)
        case _ if job.is_trial:  # It found nothing to try, which a real run has to confirm.
            await put_back(pool, job)
        case _:
            await _finish(pool, job, more=outcome != Done())


async def record_trial(
    pool: Pool, job: Job, result: TrialResult, at_least: timedelta = AT_ONCE
) -> None:
    if isinstance(result, Culprit):
        await _set_item_aside(pool, job, result)
        return
    bisection = result.to_json() if isinstance(result, Bisection) else None
    failures = result.setbacks if isinstance(result, Bisection) else job.attempts
    await SQL.fail.run(
        pool,
        **job.identity,
        attempts=job.attempts,
        cause=None,
        bisection=bisection,
        halvings=min(job.halvings + (result is NoCulprit.EACH_ITEM_PASSES), policy.MAX_HALVINGS),
        pause=policy.backoff(job.kind, failures, at_least) if failures else AT_ONCE,
    )


async def put_back(pool: Pool, job: Job, pause: timedelta = AT_ONCE) -> None:
    """Gives up the lease, and counts neither a run nor a failure."""
    await SQL.put_back.run(pool, **job.identity, pause=pause)


async def _park(pool: Pool, job: Job, waiting: Waiting, delay: timedelta | None) -> None:
    """A replica with no model keeps the failure that a replica with a model has recorded."""
    handed_on = waiting is Waiting.MODEL and await has_runner(pool, job.kind)
    await SQL.park.run(
        pool, **job.identity, waiting=waiting, delay=delay, revision=job.revision, keep=handed_on
    )


async def _finish(pool: Pool, job: Job, *, more: bool) -> None:
    await SQL.finish.run(
        pool,
        **job.identity,
        revision=job.revision,
        claimed_at=job.claimed_at,
        traces=job.traces,
        more=more,
        runs_to_double=policy.RUNS_TO_DOUBLE,
        longest_rest=policy.longest_rest(job.kind),
    )
    if not more:
        seconds = (datetime.now(UTC) - job.opened_at).total_seconds()
        _LATENCY.record(seconds, {"kind": job.kind.value})


async def _retry(pool: Pool, job: Job, failure: Retry) -> None:
    attempts, bisection = job.attempts + 1, _bisection_after(job, failure)
    await SQL.fail.run(
        pool,
        **job.identity,
        attempts=attempts,
        cause=failure.cause,
        bisection=bisection and bisection.to_json(),
        halvings=job.halvings,
        pause=AT_ONCE if bisection else policy.backoff(job.kind, attempts, failure.after),
    )


def _bisection_after(job: Job, failure: Retry) -> Bisection | None:
    if job.kind not in policy.CAN_SKIP_ITEMS:
        return None
    persistent = job.attempts + 1 >= policy.FAILURES_BEFORE_BISECTION
    if failure.fault is Fault.INPUT or (failure.fault is Fault.UNKNOWN and persistent):
        needs_answer = failure.of_model and job.kind in policy.CALL_A_MODEL
        return Bisection(needs_answer, refused=failure.fault is Fault.INPUT)
    return None


async def _run_again(pool: Pool, job: Job) -> None:
    pause = policy.stale_pause(job.kind, job.stale_runs + 1)
    await SQL.stale.run(pool, **job.identity, pause=pause, cause=KEEPS_CHANGING if pause else None)


async def _set_item_aside(pool: Pool, job: Job, culprit: Culprit) -> None:
    async with transaction(pool) as tx:
        # The item is locked before the row of work, as in a step that stores a result.
        await set_aside(tx, job.kind, culprit.item, culprit.cause)
        await SQL.retry_without_item.run(tx, **job.identity)
    log.warning("%s work set a %s aside: %s", job.kind, culprit.item.type, culprit.cause)
